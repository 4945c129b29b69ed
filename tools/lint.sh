#!/bin/bash
# Usage: tools/lint.sh
# Checks the layout of all code, and runs clang-tidy and ShellCheck.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/common.sh"

install_dependencies
install_packages clang-format-22 clang-tidy-22 shellcheck
configure build
cd "$root"

# Lists the files with one of the given extensions, each followed by a zero byte.
sources() {
  find . -path './build*' -prune -o -regextype posix-extended -regex "\./[^.].*\.($1)" -print0
}

sources 'cpp|h|cl' | xargs -0 clang-format-22 --dry-run --Werror
sources sh | xargs -0 shellcheck --external-sources --source-path=tools .ci/run
sources cpp | xargs -0 --max-args=1 --max-procs="$(nproc)" clang-tidy-22 -p build --quiet
