#!/bin/bash
# Usage: gpu-check/run [WEFT-BENCH OPTION...]
# The check that tools/gpu-check.sh packs. For CUDA and for Level Zero, if it has a GPU here: the tests on the first one,
# then the benchmark beside its vendor's OpenCL. Each time the tests get 4 minutes and the benchmark 3.5. The logs and
# bench.json go to gpu-check/results/DRIVER.
set -uo pipefail
here=$(dirname "$(realpath "$0")")
rm -rf "$here/results"
mkdir -p "$here"/results/icd
echo "$here/lib/libweft.so" >"$here/results/icd/weft.icd"
export LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} WEFT_TEST_ICD=$here/results/icd

# By driver and program, the tests that suit the GPU. The pack has no tools for SPIR-V programs.
declare -A filters=(
  [cuda api-test]='On/*-*Spirv*'
  [cuda builtin_tests]='*'
  [cuda cuda-device-test]='*'
  [cuda group-test]='-*/required4:*/required8:*/required16'
  [cuda image-builtin-tests]='*'
  [cuda math-test]='*'
  [level0 api-test]='On/*-*Spirv*'
  [level0 builtin_tests]='*'
  [level0 group-test]='WorkGroup*'
  [level0 image-builtin-tests]='*'
  [level0 math-test]='*'
)
failed=()

run_tests() {
  local key program
  local -A running
  for key in "${!filters[@]}"; do
    [[ $key == "$WEFT_DEVICES "* ]] || continue
    program=${key#* }
    timeout 240 "$here/bin/$program" --gtest_brief=1 "--gtest_filter=${filters[$key]}" >"$results/$program.log" 2>&1 &
    running[$program]=$!
  done
  for program in "${!running[@]}"; do
    wait "${running[$program]}" || failed+=("$WEFT_DEVICES/$program")
    echo "$program"
    grep -E '^\[  (PASSED|FAILED|SKIPPED) ' "$results/$program.log"
  done
}

run_benchmark() {
  cp -r "$WEFT_TEST_ICD" "$results/both"
  if [[ $WEFT_DEVICES == cuda ]]; then
    echo libnvidia-opencl.so.1
  else
    grep --no-filename --no-messages libigdrcl /etc/OpenCL/vendors/*.icd
  fi >"$results/both/vendor.icd"
  OCL_ICD_VENDORS=$results/both timeout 210 "$here/bin/weft-bench" --seconds 0.1 --json "$results/bench.json" "$@" |
    tee "$results/bench.log" || failed+=("$WEFT_DEVICES/weft-bench")
  grep --quiet 'speed-up' "$results/bench.log" || echo "The vendor's OpenCL was not found, so the times have no baseline."
}

checked=()
for driver in cuda level0; do
  export WEFT_DEVICES=$driver WEFT_TEST_DRIVER=$driver
  results=$here/results/$driver
  echo "== $driver"
  if ! WEFT_LOG=1 OCL_ICD_VENDORS=$WEFT_TEST_ICD "$here/bin/weft-bench" --check --only saxpy; then
    echo "Weft cannot run a kernel through $driver here."
    continue
  fi
  checked+=("$driver")
  mkdir "$results"
  run_tests
  run_benchmark "$@"
done

if ((${#checked[@]} == 0)); then
  echo "The GPU check failed: Weft cannot run a kernel on a GPU here."
  exit 1
elif ((${#failed[@]} > 0)); then
  echo "The GPU check failed in: ${failed[*]}. The logs are in $here/results."
  exit 1
fi
echo "The GPU check passed for: ${checked[*]}."
