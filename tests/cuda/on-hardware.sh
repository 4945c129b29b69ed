#!/bin/bash
# Usage: gpu-check/run [WEFT-BENCH OPTION...]
# The check that tools/gpu-check.sh packs: the tests on the first GPU, then the benchmark beside NVIDIA's OpenCL. The
# tests get 4 minutes and the benchmark 3.5. The logs and bench.json go to gpu-check/results.
set -uo pipefail
here=$(dirname "$(realpath "$0")")
results=$here/results
rm -rf "$results"
mkdir -p "$results"/{weft,both}
echo "$here/lib/libweft.so" | tee "$results/weft/weft.icd" >"$results/both/weft.icd"
echo libnvidia-opencl.so.1 >"$results/both/nvidia.icd"
export LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export WEFT_DEVICES=cuda WEFT_TEST_DRIVER=cuda WEFT_TEST_ICD=$results/weft

if ! WEFT_LOG=1 OCL_ICD_VENDORS=$results/weft "$here/bin/weft-bench" --check --only saxpy; then
  echo "The GPU check failed: Weft cannot run a kernel on a GPU here."
  exit 1
fi

# start PROGRAM FILTER
declare -A running
start() {
  timeout 240 "$here/bin/$1" --gtest_brief=1 "--gtest_filter=$2" >"$results/$1.log" 2>&1 &
  running[$1]=$!
}
start api-test 'On/*'
start builtin_tests '*'
start cuda-device-test '*'
start group-test '-*/required4:*/required8:*/required16'
start image-builtin-tests '*'
start math-test '*'

failed=()
for program in "${!running[@]}"; do
  wait "${running[$program]}" || failed+=("$program")
  echo "$program"
  grep -E '^\[  (PASSED|FAILED|SKIPPED) ' "$results/$program.log"
done

OCL_ICD_VENDORS=$results/both timeout 210 "$here/bin/weft-bench" --seconds 0.1 --json "$results/bench.json" "$@" |
  tee "$results/bench.log" || failed+=(weft-bench)
grep --quiet 'speed-up' "$results/bench.log" || echo "NVIDIA's OpenCL was not found, so the times have no baseline."

if ((${#failed[@]} > 0)); then
  echo "The GPU check failed in: ${failed[*]}. The logs are in $results."
  exit 1
fi
echo "The GPU check passed."
