#!/bin/bash
# Usage: tools/emulate-arm.sh COMMAND...
# Runs the command so that each Arm program that it starts goes through QEMU. That holds only in a namespace of its
# own, and needs Linux 6.7. On an older one, install Debian's qemu-user-binfmt.
set -euo pipefail

[[ ! -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ]] || exec "$@"
# The header of a program for AArch64, and which of its bits count.
magic='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
# shellcheck disable=SC2016
exec unshare --user --map-root-user --mount bash -ec \
  'mount -t binfmt_misc none /proc/sys/fs/binfmt_misc; echo "$0" >/proc/sys/fs/binfmt_misc/register; exec "$@"' \
  ":qemu-aarch64:M::$magic:$mask:$(command -v qemu-aarch64):" "$@"
