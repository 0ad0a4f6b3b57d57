perfcast_test(regression_test SOURCES accuracy_test.cpp invariants_test.cpp synthetic.cpp transfer_test.cpp LIBRARIES perfcast_models)
