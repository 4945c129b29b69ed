# The sanitizer builds use the server of the normal build.
if(WEFT_SANITIZE)
  return()
endif()

add_executable(with-server with_server.cpp)
target_link_libraries(with-server PRIVATE weft-loopback weft-scratch-folder)
set_target_properties(with-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# served_test(<name> <ICD file or folder> <command>...)
# Runs the command as the client of a weftd with those platforms.
function(served_test name icd)
  add_test(NAME Remote.${name} COMMAND with-server ${icd} ${ARGN})
  set_tests_properties(Remote.${name} PROPERTIES LABELS remote TIMEOUT 600 ENVIRONMENT WEFT_TEST_DRIVER=remote)
endfunction()

set(contract $<TARGET_FILE:api-test> --gtest_brief=1)
served_test(Contract ${PROJECT_BINARY_DIR}/icd ${contract} --gtest_filter=On/*)

set(WEFT_OTHER_ICD /etc/OpenCL/vendors/pocl.icd CACHE FILEPATH "Debian's PoCL, for the tests of another vendor's driver")
# These need what that device lacks: two image formats, uneven groups, sub-groups, C++, and Weft's own rounding flags.
set(lacking *AFillConverts* *ImagesShareTheBytes* *SmallerGroupsAtTheEdge* *SubGroup* *CxxForOpenCl* *LimitsReach*)
list(JOIN lacking : lacking)
set(WEFT_OTHER_ICD_LACKS ${lacking} PARENT_SCOPE)
served_test(ContractOnAnotherVendor ${WEFT_OTHER_ICD} ${contract} --gtest_filter=On/*-${lacking})

# Weft under another name stands in for a vendor that has sub-groups.
served_test(SubGroupsOnAnotherVendor $<TARGET_FILE:altered-driver> ${contract} --gtest_filter=On/*SubGroup*)
set_property(TEST Remote.SubGroupsOnAnotherVendor APPEND PROPERTY ENVIRONMENT ALTERED_DRIVER=$<TARGET_FILE:weft>)

# tools/test.sh unpacks the Avahi daemon.
add_test(NAME Remote.Discovery
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/discovery.sh ${PROJECT_BINARY_DIR} $<TARGET_FILE:use-all-devices>)
set_tests_properties(Remote.Discovery PROPERTIES LABELS remote TIMEOUT 120 SKIP_RETURN_CODE 77)
weft_test_program(use-all-devices use_all_devices.cpp)

weft_test(remote-test LABEL remote SOURCES
  entries_test.cpp fabric_test.cpp fault_test.cpp queue_report_test.cpp restart_test.cpp server_failure_test.cpp
  server_test.cpp tls_test.cpp transfer_test.cpp vendor_test.cpp
  LIBRARIES weft-loopback weft-devices weft-wire)
target_compile_definitions(remote-test PRIVATE WEFTD="$<TARGET_FILE:weftd>" OTHER_ICD="${WEFT_OTHER_ICD}"
  ALTERED_DRIVER="$<TARGET_FILE:altered-driver>")

add_library(altered-driver MODULE altered_driver.cpp)
set_target_properties(altered-driver PROPERTIES POSITION_INDEPENDENT_CODE ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)
add_dependencies(remote-test altered-driver)

add_test(NAME Remote.BenchmarkChecksItsResults COMMAND weft-remote-bench --seconds 0 --megabytes 2)
set_tests_properties(Remote.BenchmarkChecksItsResults PROPERTIES LABELS remote ENVIRONMENT OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd)
