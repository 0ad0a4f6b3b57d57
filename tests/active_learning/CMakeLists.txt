perfcast_test(active_learning_test SOURCES command_test.cpp learner_test.cpp
  LIBRARIES perfcast_active_learning perfcast_forecast)
if(PERFCAST_WITH_LLVM)
  target_compile_definitions(active_learning_test PRIVATE WITH_COMPILERS)
endif()
