perfcast_test(base_test SOURCES files_test.cpp)
