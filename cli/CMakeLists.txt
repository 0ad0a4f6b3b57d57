find_package(CLI11 REQUIRED)

add_executable(perfcast
  advise.cpp
  batch_probe.cpp
  command.cpp
  convert.cpp
  delete.cpp
  doctor.cpp
  eta_text.cpp
  export.cpp
  first_run.cpp
  import.cpp
  jobs.cpp
  jobs_evaluate.cpp
  jobs_model.cpp
  jobs_serve.cpp
  jobs_simulate.cpp
  learn.cpp
  live_eta.cpp
  main.cpp
  merge.cpp
  models.cpp
  output.cpp
  predict.cpp
  progress.cpp
  run.cpp
  runs.cpp
  show.cpp show_text.cpp
  study_command.cpp
  sweep.cpp
  train.cpp
  trial.cpp
  tune.cpp
  watch.cpp)
target_link_libraries(perfcast PRIVATE
  CLI11::CLI11
  perfcast_advice
  perfcast_active_learning
  perfcast_base
  perfcast_collector
  perfcast_forecast
  perfcast_scheduler
  perfcast_study
  perfcast_tuner
  perfcast_models)
target_compile_definitions(perfcast PRIVATE PERFCAST_VERSION="${PROJECT_VERSION}")
add_dependencies(perfcast perfcast_overlay perfcast_runtime)
install(TARGETS perfcast)
