perfcast_test(upgrade_test SOURCES upgrade_test.cpp)
