perfcast_test(tuner_tests SOURCES search_test.cpp tune_test.cpp LIBRARIES perfcast_tuner)
add_dependencies(tuner_tests perfcast)
