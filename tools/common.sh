# shellcheck shell=bash
# What the scripts in this folder share. Progress goes to standard error, and standard input is left unread.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")

# Makes each target one translation unit, which reads its headers and instantiates their templates once. So a name that
# is local to a file must still be unique in its target.
# shellcheck disable=SC2034
unity=(-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)

# install_packages PACKAGE...
# Installs those of the Debian packages that are missing.
install_packages() {
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null) == *'ok installed'* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "${missing[@]}"
} >&2 </dev/null

# All that Weft needs for the machine that it is built for, but for its compiler.
libraries=(zlib1g-dev libzstd-dev libfmt-dev libcli11-dev libcereal-dev libxxhash-dev libhwloc-dev nlohmann-json3-dev
  libasio-dev libavahi-client-dev libfabric-dev libssl-dev libdlpack-dev libicu-dev libzip-dev spirv-headers
  opencl-c-headers opencl-clhpp-headers ocl-icd-opencl-dev libgtest-dev libgmock-dev libvulkan-dev)

# Installs what CMake looks for.
install_dependencies() {
  install_packages \
    cmake ninja-build ccache g++ pkg-config python3 help2man \
    clang-22 lld-22 llvm-22-dev llvm-22-tools libclang-22-dev liblld-22-dev libpolly-22-dev \
    spirv-tools python3-dev python3-pip "${libraries[@]}"
  [[ $(uname -m) != x86_64 ]] || install_packages libze-dev
  install_conda_parts
  # Debian 12 has no nanobind. CMake and the tests look in this folder.
  [[ -d $root/build/python-packages ]] ||
    python3 -m pip install --quiet --target "$root/build/python-packages" nanobind==3.1.0 numpy pytest >&2 </dev/null
}

# Gives the tests of torch.compile a Python with PyTorch, if micromamba is there. PyPI's build needs gigabytes for CUDA.
install_pytorch() {
  [[ -x $root/build/pytorch/bin/python ]] || ! command -v micromamba >/dev/null ||
    micromamba create --yes --quiet --prefix "$root/build/pytorch" --channel conda-forge 'pytorch=2.13=cpu*' numpy pytest \
      "python=$(python3 -c 'import sysconfig; print(sysconfig.get_python_version())')"
} >&2 </dev/null

translator_folder=${XDG_DATA_HOME:-$HOME/.local/share}/weft/spirv-translator-22
allocator_folder=${XDG_DATA_HOME:-$HOME/.local/share}/weft/vulkan-memory-allocator-3

# fetch_from_conda PACKAGE FILE FOLDER
# Puts one file of conda-forge's package in the folder, with the licence as LICENSE.TXT, unless they are there.
fetch_from_conda() (
  [[ -f $3/$2 && -f $3/LICENSE.TXT ]] && return
  create=(create --yes --quiet --no-deps --override-channels --channel conda-forge "$1")
  if ! conda=$(type -P micromamba || type -P conda); then
    echo "$1 is missing. Put micromamba or conda on the PATH and try again, which runs:"
    echo "  micromamba ${create[*]}"
    return 1
  fi
  work=$(mktemp --directory)
  trap 'rm -rf "$work"' EXIT
  # The licence is unpacked only into the package cache.
  CONDA_PKGS_DIRS=$work/cache "$conda" "${create[@]}" --prefix "$work/prefix" &&
    install -D --mode=644 "$work/prefix/$2" "$3/$2" &&
    install --mode=644 "$(find "$work/cache" -ipath "*/$1-*/info/licenses/LICENSE.TXT")" "$3/LICENSE.TXT"
) >&2 </dev/null

# Puts Khronos's translator from SPIR-V and Vulkan Memory Allocator where CMake finds them, if micromamba or conda is
# there and has them. Debian 12's translator is too old, and it has no such allocator.
install_conda_parts() {
  export CMAKE_LIBRARY_PATH=${CMAKE_LIBRARY_PATH:+$CMAKE_LIBRARY_PATH:}$translator_folder/lib
  export CMAKE_INCLUDE_PATH=${CMAKE_INCLUDE_PATH:+$CMAKE_INCLUDE_PATH:}$allocator_folder/include
  command -v micromamba conda >/dev/null || return 0
  "$root/tools/translator.sh" >/dev/null
  "$root/tools/allocator.sh" >/dev/null
} >&2 </dev/null

# Gives the tests of the Vulkan driver a device and Khronos's validation layer, if micromamba is there.
install_lavapipe() {
  [[ -d $root/build/lavapipe ]] || ! command -v micromamba >/dev/null || [[ $(uname -m) != x86_64 ]] ||
    micromamba create --yes --quiet --prefix "$root/build/lavapipe" --channel conda-forge mesa-lavapipe vulkan-validation-layers
} >&2 </dev/null

# Puts NVIDIA's assembler on the PATH, if it is not there, from NVIDIA's package on PyPI.
install_ptxas() {
  command -v ptxas >/dev/null && return
  local folder=$root/build/nvidia-tools
  export PATH=$PATH:$folder/path
  command -v ptxas >/dev/null && return
  install_packages python3-pip
  python3 -m pip install --quiet --no-deps --target "$folder" nvidia-cuda-nvcc==13.0.88
  # The other programs of the package do not work alone.
  mkdir -p "$folder/path"
  ln --symbolic ../nvidia/cu13/bin/ptxas "$folder/path"
} >&2 </dev/null

# Takes the digits for examples/train_digits.cpp out of Debian's scikit-learn, whose dependencies are large.
fetch_digits() (
  cd "$root/build" || exit
  [[ -s digits.csv.gz ]] && return
  apt-get download python3-sklearn || { apt-get update && apt-get download python3-sklearn; }
  dpkg-deb --fsys-tarfile python3-sklearn_*.deb | tar --extract --to-stdout --wildcards '*/digits.csv.gz' >digits.csv.gz
  rm python3-sklearn_*.deb
) >&2 </dev/null

# Unpacks Debian's Avahi daemon for the tests. Installing it would start it on this machine's network.
fetch_avahi() (
  mkdir -p "$root/build/avahi" && cd "$root/build/avahi" || exit
  [[ -x usr/sbin/avahi-daemon ]] && return
  packages=(avahi-daemon libavahi-core7 libdaemon0)
  apt-get download "${packages[@]}" || { apt-get update && apt-get download "${packages[@]}"; }
  for file in *.deb; do dpkg-deb --extract "$file" .; done
  rm ./*.deb
) >&2 </dev/null

# configure FOLDER [CMAKE OPTION...]
# Sets up a build folder under the project's root. Without options, one that exists is left as it is.
configure() {
  [[ $# == 1 && -f $root/$1/build.ninja ]] || cmake -S "$root" -B "$root/$1" -G Ninja "${@:2}"
} >&2 </dev/null

# build FOLDER TARGET...
build() {
  cmake --build "$root/$1" --parallel "$(nproc)" --target "${@:2}"
} >&2 </dev/null

# run_tests FOLDER [CTEST OPTION...]
run_tests() {
  ctest --test-dir "$root/$1" --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
}
