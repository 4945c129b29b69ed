#!/bin/bash
# Usage: tools/package.sh
# Installs what is missing, builds Weft, and leaves a .deb and a wheel in build/packages.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/common.sh"

install_dependencies
install_packages dpkg-dev file python3-venv
configure build
build build lib/CL/all lib/tensor/all weft-manual
cd "$root/build"
rm -rf packages wheel
cpack -G DEB -B packages
rm -r packages/_CPack_Packages

if [[ ! -x wheel-tools/bin/auditwheel ]]; then
  python3 -m venv wheel-tools
  wheel-tools/bin/pip install --quiet auditwheel==6.4.2 patchelf==0.17.2.4 wheel==0.45.1
fi
PATH=$PWD/wheel-tools/bin:$PATH

version=$(bin/weftc --version)
info=wheel/tree/weft_opencl-$version.dist-info
cmake --install . --component driver --prefix wheel/tree/weft_opencl --strip
mkdir -p "$info" wheel/tree/pyopencl/.libs
# The ICD loader of PyOpenCL's wheels lies in this folder, and reads it.
echo "\$ORIGIN/../../weft_opencl/lib/libweft.so" >wheel/tree/pyopencl/.libs/weft.icd
cat >"$info/METADATA" <<END
Metadata-Version: 2.1
Name: weft-opencl
Version: $version
Summary: An OpenCL driver for PyOpenCL that runs kernels written for GPUs fast on CPUs
Requires-Dist: pyopencl
END
cat >"$info/WHEEL" <<END
Wheel-Version: 1.0
Root-Is-Purelib: false
Tag: py3-none-linux_x86_64
END
wheel pack wheel/tree --dest-dir wheel
# This adds the libraries that not every system has.
auditwheel repair wheel/*.whl --wheel-dir packages
