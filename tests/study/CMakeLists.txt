perfcast_test(study_test SOURCES language_test.cpp running_test.cpp strategies_test.cpp LIBRARIES perfcast_study)
