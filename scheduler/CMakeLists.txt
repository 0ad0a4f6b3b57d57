find_package(ZLIB REQUIRED)

add_library(perfcast_scheduler STATIC
  estimator.cpp
  evaluation.cpp
  job_history.cpp
  job_log.cpp
  job_model.cpp
  job_model_file.cpp
  log_stream.cpp
  run_candidates.cpp
  run_distribution.cpp
  sacct_json.cpp
  sacct_layout.cpp
  sacct_record.cpp
  sacct_row.cpp
  sacct_table.cpp
  simulation.cpp
  simulator.cpp
  slurm/adviser.cpp
  slurm/controller.cpp
  slurm/feed.cpp
  slurm/journal.cpp
  slurm/queue.cpp
  slurm/rules.cpp
  slurm_time.cpp
  swf.cpp
  waiting_queue.cpp
  workload.cpp)
target_link_libraries(perfcast_scheduler
  PUBLIC perfcast_base
  PRIVATE perfcast_models nlohmann_json::nlohmann_json Threads::Threads ZLIB::ZLIB)

install(PROGRAMS slurm/task-prolog DESTINATION share/perfcast)
install(FILES slurm/perfcast-feed.service DESTINATION share/perfcast)
# Its names for squeue's fields are also those of SWF's.
set_source_files_properties(slurm/queue.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
