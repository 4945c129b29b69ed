add_subdirectory(passes)

weft_test(compiler-tests LABEL compiler SOURCES offline_test.cpp source_test.cpp vectorizer_test.cpp)
target_compile_definitions(compiler-tests PRIVATE WEFTC="$<TARGET_FILE:weftc>")

add_subdirectory(differential)
