perfcast_test(jobs_test
  SOURCES endless_input_test.cpp job_limit_test.cpp job_log_test.cpp jobs_test.cpp sacct_text_test.cpp simulator_test.cpp)
