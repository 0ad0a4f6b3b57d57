perfcast_test(regression_test
  SOURCES accuracy_test.cpp extrapolation_test.cpp invariants_test.cpp scaling_test.cpp synthetic.cpp transfer_test.cpp
  LIBRARIES bench_laws perfcast_models)
perfcast_test(gaussian_process_test SOURCES gaussian_process_test.cpp LIBRARIES perfcast_models_gp)
