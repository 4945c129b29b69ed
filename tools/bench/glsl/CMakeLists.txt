find_program(WEFT_GLSLANG glslangValidator)
if(NOT WEFT_VMA_INCLUDE OR NOT WEFT_GLSLANG)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.comp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_custom_command(OUTPUT ${name}.spv DEPENDS ${source} common.glsl
    COMMAND ${WEFT_GLSLANG} --quiet --target-env vulkan1.2 ${source} -o ${name}.spv)
  list(APPEND shaders ${name}.spv)
endforeach()

add_executable(weft-glsl-bench main.cpp ${shaders})
target_link_libraries(weft-glsl-bench PRIVATE weft-bench-parts weft-devices CLI11::CLI11)
