#!/bin/bash
# Usage: tools/arm-sysroot.sh FOLDER PACKAGE...
# Unpacks Debian's packages for arm64 into FOLDER, with all that they depend on. It installs nothing on this machine.
set -euo pipefail

mkdir -p "$1/apt/lists/partial" "$1/apt/archives/partial"
sysroot=$(realpath "$1")
touch "$sysroot/apt/status"
apt=(apt-get --quiet --yes -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
  -o Dir::State="$sysroot/apt" -o Dir::State::status="$sysroot/apt/status" -o Dir::Cache="$sysroot/apt")
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends "${@:2}"
find "$sysroot/apt/archives" -name '*.deb' -print0 | xargs -0 -P"$(nproc)" -I{} dpkg-deb --extract {} "$sysroot"
rm -r "$sysroot/apt"

# A link to an absolute path would lead out of the folder.
find "$sysroot" -type l -lname '/*' -print0 | while read -r -d '' link; do
  ln --symbolic --force --no-dereference --relative "$sysroot$(readlink "$link")" "$link"
done
