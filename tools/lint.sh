#!/bin/bash
# Usage: tools/lint.sh
# Checks the layout of all code, and runs clang-tidy, ShellCheck, ruff and mypy.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/common.sh"

install_dependencies
install_packages clang-format-22 clang-tidy-22 shellcheck python3-venv
configure build -DBUILD_TESTING=ON
# clang-tidy needs the precompiled headers.
build build weft-compiler weft-bench-parts weft-test-harness cuda-stand-in weftd weft-python-stub
configure build-lint "${unity[@]}" -DBUILD_TESTING=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
cd "$root"

python_tools=build/python-tools
if [[ ! -x $python_tools/bin/mypy ]]; then
  python3 -m venv $python_tools
  $python_tools/bin/pip install --quiet ruff==0.14.0 mypy==1.18.2
fi

# Lists the files with one of the given extensions, each followed by a zero byte.
sources() {
  find . -path './build*' -prune -o -regextype posix-extended -regex "\./[^.].*\.($1)" -print0
}

sources 'cpp|h|cl|cu' | xargs -0 clang-format-22 --dry-run --Werror
sources sh | xargs -0 shellcheck --external-sources --source-path=tools .ci/run
sources py | xargs -0 $python_tools/bin/ruff check --quiet --no-cache --line-length=120 --extend-select=B,E,I,UP,W
sources py | xargs -0 $python_tools/bin/ruff format --quiet --no-cache --line-length=120 --diff
# The package `weft` is checked where it has its generated stub. PyTorch and the like are not installed here.
{ sources py | grep -zvE '^./(tests|python)/' && printf 'build/python/weft\0'; } |
  xargs -0 $python_tools/bin/mypy --strict --ignore-missing-imports --allow-subclassing-any --allow-any-generics --cache-dir=build/mypy --no-error-summary

# The SYCL example needs DPC++'s headers, which are not installed.
tidy_sources() {
  sources cpp | grep -zv '^./examples/sycl/'
}

# tidy FOLDER [OPTION...]
# Checks the files on standard input, one to a line, as they are compiled in that build folder.
tidy() {
  xargs --delimiter='\n' --max-args=1 --max-procs="$(nproc)" clang-tidy-22 --quiet -p "$@"
}

mapfile -t units < <(grep -oP '"file": "\K.*/Unity/[^"]*' build-lint/compile_commands.json)
sed -i 's|^#include.*"$|& // NOLINT(bugprone-suspicious-include)|' "${units[@]}"
# The largest go first, so that the cores finish together.
du --bytes "${units[@]}" | sort -rn | cut -f2- | tidy build-lint
mkdir -p build-lint/files
python3 tools/file_commands.py build/compile_commands.json >build-lint/files/compile_commands.json
# The files that are in no unit: those with flags of their own, or that a test compiles.
comm -23 <(tidy_sources | xargs -0 realpath | sort) <(grep -h '^#include' "${units[@]}" | cut -d'"' -f2 | sort) |
  tidy build-lint/files
# This check passes over included files.
tidy_sources | xargs -0 grep -lE '^ *using [A-Za-z0-9_:]+::\w+[,;]' | tidy build-lint/files '--checks=-*,misc-unused-using-decls'
