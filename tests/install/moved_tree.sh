#!/bin/bash
# Usage: moved_tree.sh BUILD-FOLDER SOURCE
# Installs Weft, moves the tree, and builds and runs a program of the tensor library against it.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
work=$(mktemp --directory)
trap 'rm -r "$work"' EXIT
cd "$work"
export XDG_CACHE_HOME=$work/cache

cmake --install "$1" --prefix "first place" >/dev/null
OCL_ICD_VENDORS="first place/etc/OpenCL/vendors" clinfo --list | grep 'Device #0'
grep WEFT_CHECK "first place/share/man/man7/weft.7"
grep report "first place/share/man/man1/weftc.1"

mv "first place" moved
export OCL_ICD_VENDORS=$work/moved/lib/libweft.so
cmake -S "$here/consumer" -B consumer -G Ninja "-DCMAKE_PREFIX_PATH=$work/moved" "-DSOURCE=$2" >/dev/null
cmake --build consumer
consumer/with-cmake

read -ra flags < <(PKG_CONFIG_PATH=moved/lib/pkgconfig pkg-config --cflags --libs weft-tensor)
c++ -std=c++20 "$2" "${flags[@]}" -o with-pkg-config
LD_LIBRARY_PATH=moved/lib ./with-pkg-config
