perfcast_test(jobs_test SOURCES job_log_test.cpp jobs_test.cpp simulator_test.cpp LIBRARIES perfcast_scheduler)
