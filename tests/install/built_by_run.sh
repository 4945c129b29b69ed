#!/bin/bash
# Usage: built_by_run.sh BUILD-FOLDER RUN-SCRIPT
# Checks in Ninja's graph that the script's targets make each built file that `cmake --install` takes.
set -euo pipefail
export LC_ALL=C

read -ra targets < <(sed -n 's/^build build //p' "$2")
cd "$1"
installed=$(grep 'file(INSTALL' cmake_install.cmake | grep -o "\"$1/[^\"]*" | cut -c "$((${#1} + 3))-" | sort -u)
built=$(ninja -t targets all | grep -v ': RERUN_CMAKE$\|: phony$' | sed 's/: [^ ]*$//' | sort -u)
needed=$(comm -12 <(echo "$installed") <(echo "$built"))
grep -x weft.7 <<<"$needed"

missing=$(comm -23 <(echo "$needed") <(ninja -t graph "${targets[@]}" | grep -Po 'label="\K[^"]*' | sort -u))
echo "Not built: ${missing:-nothing}"
[[ -z $missing ]]
