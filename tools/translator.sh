#!/bin/bash
# Usage: tools/translator.sh
# Fetches conda-forge's build of Khronos's SPIR-V translator and its licence, unless they are there. Prints their folder.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/common.sh"

library=lib/libLLVMSPIRVLib.so.22.1
# Without its dependencies: they include a copy of LLVM, for which weftc stands in.
create=(create --yes --quiet --no-deps --override-channels --channel conda-forge libllvmspirv22)

if [[ ! -f $translator_folder/$library || ! -f $translator_folder/LICENSE.TXT ]]; then
  if ! conda=$(type -P micromamba || type -P conda); then
    echo "Khronos's SPIR-V translator is missing. Put micromamba or conda on the PATH and try again, which runs:" >&2
    echo "  micromamba ${create[*]}" >&2
    exit 1
  fi
  work=$(mktemp --directory)
  trap 'rm -rf "$work"' EXIT
  # The licence is unpacked only into the package cache.
  CONDA_PKGS_DIRS=$work/cache "$conda" "${create[@]}" --prefix "$work/prefix" >&2 </dev/null
  install -D --mode=644 "$work/prefix/$library" "$translator_folder/$library"
  install --mode=644 "$(find "$work/cache" -path '*/libllvmspirv22-*/info/licenses/LICENSE.TXT')" "$translator_folder"
fi
echo "$translator_folder"
