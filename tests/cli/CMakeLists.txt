perfcast_test(cli_test SOURCES output_files_test.cpp usage_test.cpp)
