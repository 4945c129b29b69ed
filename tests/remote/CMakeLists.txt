add_executable(with-server with_server.cpp ../harness/scratch_folder.cpp)
target_include_directories(with-server PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(with-server PRIVATE weft-loopback)
set_target_properties(with-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
