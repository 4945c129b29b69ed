# For rattler-build; see doc/install.md. CMake, LLVM and the headers come from the system.
context:
  version: 0.1.0

package:
  name: weft-opencl
  version: ${{ version }}

source:
  path: ../..

build:
  skip: not (linux and x86_64)
  script:
    - cmake -S . -B build/package -G Ninja -DWEFT_PACKAGE=ON -DWEFT_DRIVER_ONLY=ON '-DCMAKE_INSTALL_RPATH=$ORIGIN/../lib'
    - cmake --build build/package --parallel "$CPU_COUNT"
    - cmake --install build/package --strip --prefix "$PREFIX"
  dynamic_linking:
    # CMake sets the search path above. Editing it afterwards would break weftc.
    binary_relocation: false

requirements:
  build:
    - ninja
    - micromamba
  run:
    - __glibc >=2.36
    - libgcc >=12
    - libstdcxx >=12
    - libzlib
    - ocl-icd
    - openssl 3.*

tests:
  - script:
      - test "$(weftc --version)" = ${{ version }}
      - clinfo --raw | grep 'CL_DEVICE_VERSION *OpenCL 3.1'
      - clinfo --raw | grep 'CL_DEVICE_IL_VERSION *SPIR-V'
    requirements:
      run:
        - clinfo

about:
  summary: An OpenCL driver that runs kernels written for GPUs fast on CPUs
