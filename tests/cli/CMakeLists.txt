perfcast_test(cli_test SOURCES usage_test.cpp)
