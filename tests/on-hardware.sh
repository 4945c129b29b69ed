#!/bin/bash
# Usage: gpu-check/run [tests|speed|cpu [DRIVER...]]
# The check that tools/gpu-check.sh packs, for cuda, level0 and vulkan where each has a GPU, or for the drivers named.
# It has three parts, each of at most 9 minutes, and runs them all unless one is named:
#   tests   the test suites on the first GPU
#   speed   kernels, launches, transfers and matrix products beside the vendor's OpenCL, nvcc and cuBLAS
#   cpu     the CPU device from one thread to all
# A failure does not stop it. gpu-check/results gets the logs, and report.txt with all parts that have run.
set -uo pipefail
here=$(dirname "$(realpath "$0")")
results=$here/results
if [[ ! ${*:-tests} =~ ^(tests|speed|cpu)( (cuda|level0|vulkan))*$ ]]; then
  echo "Usage: $0 [tests|speed|cpu [cuda|level0|vulkan...]]" >&2
  exit 2
fi
wanted=${*:2}
mkdir -p "$results/icd"
echo "$here/lib/libweft.so" >"$results/icd/weft.icd"
export LD_LIBRARY_PATH=$here/lib:${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/usr/local/cuda/lib64
export WEFT_TEST_ICD=$results/icd OCL_ICD_VENDORS=$results/icd

# By driver and program, the tests that suit the GPU. The pack has no tools for SPIR-V programs. The two locks that
# CUDA leaves out end only if their work-items take turns; doc/cuda.md has the reason.
declare -A filters=(
  [cuda api-test]='On/*-*Spirv*'
  [cuda builtin_tests]='-*Locks.*/TakenBack:*Locks.*/TwoInEitherOrder'
  [cuda compiler-tests]='Source.*:Vectorizer.*-*LongKernel*'
  [cuda cuda-device-test]='*'
  [cuda group-test]='-*/required4:*/required8:*/required16'
  [cuda image-builtin-tests]='*'
  [cuda math-test]='*'
  [level0 api-test]='On/*-*Spirv*'
  [level0 builtin_tests]='*'
  [level0 group-test]='WorkGroup*:*Intel*'
  [level0 image-builtin-tests]='*'
  [level0 math-test]='*'
  [vulkan api-test]='On/*-*Spirv*'
  [vulkan builtin_tests]='-*Locks.*:Waits.*'
  [vulkan group-test]='-*/required*:*Progress*:*Declarations*'
  [vulkan image-builtin-tests]='*'
  [vulkan math-test]='*'
)

# within PERCENT COMMAND...
# Stops the command after that share of the time that is left until $deadline.
within() {
  timeout --kill-after=2 $(((deadline - SECONDS) * $1 / 100 + 1)) "${@:2}"
}

# bench NAME PERCENT [OPTION...]
# The benchmark lets a driver decline a kernel. Here Weft must not.
bench() {
  local log=$results/${1// /-}
  echo "== $1"
  if ! within "$2" "$here/bin/weft-bench" --seconds 0.1 --json "$log.json" "${@:3}" 2>&1 | tee "$log.log" ||
    grep --quiet -E ' on Weft: (refused|build failed)' "$log.log"; then
    echo "FAILED: $1"
  fi
}

# for_each_gpu FUNCTION
# Calls the function for each driver that has a GPU. They divide the time that is left.
for_each_gpu() {
  local driver drivers=()
  for driver in ${wanted:-cuda level0 vulkan}; do
    echo "== $driver"
    WEFT_DEVICES=$driver WEFT_LOG=1 within 10 "$here/bin/weft-bench" --check --only saxpy 2>&1 | tee "$results/$driver.log"
    grep --quiet '^Weft .* on ' "$results/$driver.log" && drivers+=("$driver")
  done
  ((${#drivers[@]} > 0)) || echo "FAILED: Weft finds no GPU here"
  local share=$((deadline - SECONDS)) deadline
  for driver in "${drivers[@]}"; do
    deadline=$((SECONDS + share / ${#drivers[@]}))
    WEFT_DEVICES=$driver WEFT_TEST_DRIVER=$driver "$1"
  done
}

# run_shard PROGRAM INDEX
# A kernel that faults ends all work on the GPU in its process, so each program runs as several.
run_shard() {
  local log=$results/$WEFT_DEVICES-$1-$2.log
  GTEST_TOTAL_SHARDS=$shards GTEST_SHARD_INDEX=$2 within 100 "$here/bin/$1" "--gtest_filter=${filters[$WEFT_DEVICES $1]}" \
    >"$log" 2>&1 || echo "FAILED: $1, whose shard $2 ended at $(grep '^\[ RUN' "$log" | tail -1)"
}

test_gpu() {
  local key program shard programs=() shards=6
  for key in "${!filters[@]}"; do
    [[ $key != "$WEFT_DEVICES "* ]] || programs+=("${key#* }")
  done
  for program in "${programs[@]}"; do
    for ((shard = 0; shard < shards; ++shard)); do
      while (($(jobs -rp | wc --lines) >= $(nproc))); do wait -n; done
      run_shard "$program" "$shard" &
    done
  done
  wait
  for program in "${programs[@]}"; do
    cat "$results/$WEFT_DEVICES-$program"-*.log | awk -v program="$program" '
      /^\[ +OK \]/ { ++passed }
      /^\[ +SKIPPED \].* ms\)$/ { ++skipped }
      /^\[ +FAILED +\].* ms\)$/ { ++failed; print }
      END { printf "%s: %d passed, %d skipped, %d failed\n", program, passed, skipped, failed }'
  done
}

time_gpu() {
  local both=$results/$WEFT_DEVICES-icd options=()
  mkdir -p "$both"
  cp "$WEFT_TEST_ICD/weft.icd" "$both"
  if [[ $WEFT_DEVICES == cuda ]]; then
    echo libnvidia-opencl.so.1 >"$both/vendor.icd"
    options=(--nvcc "$here/ptx")
  elif [[ $WEFT_DEVICES == vulkan ]]; then
    [[ ! -d $here/glsl ]] || within 20 "$here/bin/weft-glsl-bench" "$here/glsl" --seconds 0.1 || echo "FAILED: vulkan beside GLSL"
  else
    grep --no-filename --no-messages libigdrcl /etc/OpenCL/vendors/*.icd >"$both/vendor.icd"
  fi
  OCL_ICD_VENDORS=$both bench "$WEFT_DEVICES transfers" 10 --only transfers
  OCL_ICD_VENDORS=$both bench "$WEFT_DEVICES products" 20 --only products "${options[@]}"
  OCL_ICD_VENDORS=$both bench "$WEFT_DEVICES kernels" 100 "${options[@]}"
}

time_cpu() {
  local threads counts=()
  for ((threads = 1; threads < $(nproc); threads *= 2)); do counts+=("$threads"); done
  for threads in "${counts[@]}" "$(nproc)"; do
    WEFT_DEVICES=cpu WEFT_CPU_THREADS=$threads bench "CPU on $threads threads" 50 \
      --only gemm_tiled,mandelbrot,nbody,reduce_tree,saxpy,scan,sha256,stencil_3d,chain
  done
}

for part in ${1:-tests speed cpu}; do
  deadline=$((SECONDS + 520))
  case $part in
  tests) for_each_gpu test_gpu ;;
  speed) for_each_gpu time_gpu ;;
  cpu) time_cpu ;;
  esac | tee "$results/$part.part"
done
{
  nvidia-smi --query-gpu=name,driver_version --format=csv,noheader 2>/dev/null
  cat "$results"/*.part
} >"$results/report.txt"
echo "The report is $results/report.txt."
! grep '^FAILED' "$results/report.txt"
