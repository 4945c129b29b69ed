#!/bin/bash
# Usage: tools/run.sh [PROGRAM [ARGUMENT...]]
# Installs what is missing, builds Weft, and runs an OpenCL program on it: the given one, or else an example.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/common.sh"

install_dependencies
configure build
build build lib/CL/all tools/all examples/all python/all weft-manual

(($# > 0)) || set -- "$root/build/bin/matrix-product"
export OCL_ICD_VENDORS=$root/build/icd PYTHONPATH=$root/build/python${PYTHONPATH:+:$PYTHONPATH}
exec -- "$@"
