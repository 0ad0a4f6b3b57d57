perfcast_test(guard_test
  SOURCES commands_test.cpp cut_off_test.cpp ending_test.cpp files_test.cpp languages_test.cpp nodes_test.cpp
    outside_test.cpp
  LIBRARIES perfcast_guard_commands)
add_dependencies(guard_test perfcast)

# A probe finds the guard from its own path, so this lies beside perfcast's folder.
add_executable(cut_off_driver cut_off_driver.cpp)
target_link_libraries(cut_off_driver PRIVATE perfcast_collector_probe)
set_target_properties(cut_off_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(guard_test cut_off_driver)
