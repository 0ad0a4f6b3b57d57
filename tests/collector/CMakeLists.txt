perfcast_test(collector_test
  SOURCES formats_test.cpp import_test.cpp run_test.cpp store_test.cpp upkeep_test.cpp)
perfcast_test(progress_test SOURCES progress_test.cpp)
perfcast_test(import_test
  SOURCES import_limits_test.cpp table_import_test.cpp tool_import_test.cpp)
perfcast_test(safety_test SOURCES secrets_test.cpp sharing_test.cpp termination_test.cpp)
perfcast_test(naming_test SOURCES naming_test.cpp)
