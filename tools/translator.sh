#!/bin/bash
# Usage: tools/translator.sh
# Fetches conda-forge's build of Khronos's SPIR-V translator and its licence, unless they are there. Prints their folder.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/common.sh"

# Without its dependencies: they include a copy of LLVM, for which weftc stands in.
fetch_from_conda libllvmspirv22 lib/libLLVMSPIRVLib.so.22.1 "$translator_folder"
echo "$translator_folder"
