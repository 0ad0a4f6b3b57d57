find_package(ZLIB REQUIRED)

add_library(perfcast_scheduler STATIC
  job_history.cpp
  job_log.cpp
  job_model.cpp
  job_model_file.cpp
  log_stream.cpp
  run_candidates.cpp
  run_distribution.cpp
  sacct_json.cpp
  sacct_record.cpp
  sacct_table.cpp
  slurm_time.cpp
  swf.cpp)
target_link_libraries(perfcast_scheduler PUBLIC perfcast_base PRIVATE perfcast_models ZLIB::ZLIB)
