add_library(perfcast_scheduler STATIC
  slurm_time.cpp)
target_link_libraries(perfcast_scheduler PUBLIC perfcast_base PRIVATE perfcast_models)
