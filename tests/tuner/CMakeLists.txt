perfcast_test(tuner_tests SOURCES failures_test.cpp importance_test.cpp objectives_test.cpp
  placement_test.cpp probes_test.cpp search_test.cpp tune_test.cpp)
add_dependencies(tuner_tests perfcast)
