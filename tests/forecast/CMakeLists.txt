perfcast_test(forecast_test SOURCES observation_test.cpp parameters_test.cpp transfer_test.cpp LIBRARIES perfcast_forecast)
if(PERFCAST_WITH_LLVM)
  target_sources(forecast_test PRIVATE probe_test.cpp)
endif()
