perfcast_test(feed_rules_test SOURCES feed_rules_test.cpp)
perfcast_test(sbatch_test SOURCES sbatch_test.cpp)

# These share one cluster and mostly wait, so they run side by side as one test of ctest's.
if(PERFCAST_WITH_LLVM)
  add_executable(slurm_test eta_test.cpp feed_test.cpp guard_test.cpp jobs_test.cpp running_test.cpp
    scale_test.cpp site_test.cpp submit_test.cpp)
  target_link_libraries(slurm_test PRIVATE perfcast_test_support)
  add_test(NAME Slurm.OnAPrivateCluster
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cluster ${CMAKE_CURRENT_SOURCE_DIR}/in_parallel $<TARGET_FILE:slurm_test>)
  set_tests_properties(Slurm.OnAPrivateCluster PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 COST 100)
endif()
