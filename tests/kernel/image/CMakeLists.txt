find_package(fmt REQUIRED)
weft_test(image-builtin-tests LABEL kernel LIBRARIES fmt::fmt
          SOURCES format_test.cpp host_image.cpp image_kernels.cpp sampling_test.cpp texture_test.cpp ../scalar_type.cpp)
