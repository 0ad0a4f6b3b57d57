perfcast_test(base_test SOURCES duration_test.cpp files_test.cpp input_test.cpp table_test.cpp)
