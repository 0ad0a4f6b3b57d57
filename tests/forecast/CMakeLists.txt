perfcast_test(forecast_test
  SOURCES eta_test.cpp history_test.cpp limits_test.cpp ledger_test.cpp observation_test.cpp parameters_test.cpp printed_test.cpp projection_test.cpp replay_test.cpp
    transfer_test.cpp ${PROJECT_SOURCE_DIR}/instrument/runtime/skip/sampling.cpp
  LIBRARIES bench_recordings perfcast_forecast_scale)
if(PERFCAST_WITH_LLVM)
  target_sources(forecast_test PRIVATE
    batch_test.cpp memory_test.cpp probe_test.cpp running_test.cpp scale_test.cpp script_test.cpp skip_test.cpp)
endif()
if(PERFCAST_WITH_PYTHON)
  target_sources(forecast_test PRIVATE python_test.cpp)
endif()
