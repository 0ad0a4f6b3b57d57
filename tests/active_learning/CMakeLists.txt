perfcast_test(active_learning_test SOURCES command_test.cpp forecast_check_test.cpp learner_test.cpp)
if(PERFCAST_WITH_LLVM)
  target_compile_definitions(active_learning_test PRIVATE WITH_COMPILERS)
endif()
