// All of the tensor library. See doc/tensors.md.
#pragma once

#include "weft/creation.h"
#include "weft/exchange.h"
#include "weft/layers.h"
#include "weft/library.h"
#include "weft/operations.h"
#include "weft/optimizers.h"
#include "weft/sparse.h"
#include "weft/strings.h"
