perfcast_test(collector_test
  SOURCES formats_test.cpp import_limits_test.cpp import_test.cpp naming_test.cpp progress_test.cpp run_test.cpp
    secrets_test.cpp sharing_test.cpp store_test.cpp table_import_test.cpp termination_test.cpp tool_import_test.cpp
    upkeep_test.cpp)
perfcast_test(gate_test SOURCES gate_test.cpp)
