perfcast_test(collector_test SOURCES import_test.cpp run_test.cpp store_test.cpp)
