#!/bin/bash
# Usage: tools/package.sh
# Installs what is missing, builds Weft, and leaves a .deb and a wheel in build/packages.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/common.sh"

install_dependencies
install_packages dpkg-dev file python3-venv
mkdir -p "$root/build"
cd "$root/build"
rm -rf packages wheel

if [[ ! -x wheel-tools/bin/auditwheel ]]; then
  python3 -m venv wheel-tools
  wheel-tools/bin/pip install --quiet auditwheel==6.4.2 patchelf==0.17.2.4
fi
PATH=$PWD/wheel-tools/bin:$PATH

# pip builds in build/package, which the .deb reuses.
pip wheel --verbose --no-deps --wheel-dir wheel "$root"
# This adds the libraries that not every system has. weftc stands in for libLLVM.
auditwheel repair wheel/*.whl --exclude libLLVM.so.22.1 --wheel-dir packages

build build/package weft-manual
cpack --config package/CPackConfig.cmake -G DEB -B "$PWD/packages"
rm -r packages/_CPack_Packages
