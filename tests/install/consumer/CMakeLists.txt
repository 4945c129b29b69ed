# A project of someone else's.
cmake_minimum_required(VERSION 3.25)
project(Consumer CXX)

find_package(Weft 0.1 REQUIRED)
add_executable(with-cmake ${SOURCE})
target_link_libraries(with-cmake PRIVATE Weft::tensor)
