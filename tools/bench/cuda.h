// The first NVIDIA GPU without OpenCL: kernels that nvcc has compiled, and cuBLAS. Each call works in a process of its
// own.
#pragma once

#include "bench/runner.h"

namespace weft::bench {

/// `folder` has a file of PTX for each kernel, from nvcc/compile.sh.
Platform cudaPlatform(const std::string &folder);

Measurement measureNvcc(const Platform &platform, const std::string &kernel, const Case &task, const Effort &effort);

/// Of the operands. The result is `float`.
enum class Precision { Float, Tf32, Half };

/// c = a b, in row-major order.
struct SquareProduct {
  int side;
  Precision precision;
  Bytes a, b;
  Output c;
};

Measurement measureCublas(const SquareProduct &product, const Effort &effort);

} // namespace weft::bench
