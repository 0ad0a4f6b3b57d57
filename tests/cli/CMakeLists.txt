perfcast_test(cli_test SOURCES usage_test.cpp)
perfcast_test(output_files_test SOURCES output_files_test.cpp)
