find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O0) # Tests spend their time in the product, and compile twice as fast this way.

add_library(perfcast_test_support STATIC support/json.cpp support/sandbox.cpp)
target_link_libraries(perfcast_test_support PUBLIC
  perfcast_libraries GTest::gtest GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json rapidcheck)
target_compile_definitions(perfcast_test_support PRIVATE
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" BUILD_FOLDER="${PROJECT_BINARY_DIR}")

# perfcast_test(NAME SOURCES files... [LIBRARIES targets...]) builds one test program, with all of Perfcast's
# libraries. Property tests get a fixed seed.
function(perfcast_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE perfcast_test_support ${test_LIBRARIES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300 ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

perfcast_test(support_test SOURCES support/support_test.cpp)
add_subdirectory(base)
if(PERFCAST_WITH_WORKLOADS)
  add_subdirectory(gpu)
  add_subdirectory(workloads)
  add_subdirectory(fuzz)
endif()
add_subdirectory(instrument)
add_subdirectory(instrument/guard)
add_subdirectory(models)
add_subdirectory(collector)
add_subdirectory(study)
add_subdirectory(forecast)
add_subdirectory(tuner)
add_subdirectory(scheduler)
add_subdirectory(active_learning)
add_subdirectory(report)
add_subdirectory(cli)
add_subdirectory(upgrade)
add_subdirectory(docs)
add_subdirectory(slurm)
add_subdirectory(packaging)
