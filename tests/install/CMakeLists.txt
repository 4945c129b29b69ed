add_test(NAME Install.AMovedTreeServesAnotherProject
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/moved_tree.sh ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/examples/conjugate.cpp)
if(CMAKE_GENERATOR STREQUAL Ninja)
  add_test(NAME Install.TheRunScriptBuildsAllThatIsInstalled
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/built_by_run.sh ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/tools/run.sh)
endif()
add_test(NAME Install.ThePageOnSettingsIsUpToDate
  COMMAND sh -c [["$0" | diff "$1" -]] $<TARGET_FILE:weft-settings> ${PROJECT_SOURCE_DIR}/doc/settings.md)
add_test(NAME Install.TheWheelAddsWeftToTheOtherDrivers
  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/wheel_vendors.py ${PROJECT_SOURCE_DIR}/tools/wheel/weft_opencl $<TARGET_FILE:weft>)
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS install TIMEOUT 300)
