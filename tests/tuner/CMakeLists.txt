perfcast_test(tuner_tests SOURCES failures_test.cpp importance_test.cpp search_test.cpp tune_test.cpp)
add_dependencies(tuner_tests perfcast)
