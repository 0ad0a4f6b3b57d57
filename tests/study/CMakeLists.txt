perfcast_test(study_test SOURCES conditions_test.cpp language_test.cpp inputs_test.cpp leaks_test.cpp running_test.cpp strategies_test.cpp)
