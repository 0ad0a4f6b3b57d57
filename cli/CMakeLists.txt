find_package(CLI11 REQUIRED)

add_executable(perfcast
  advise.cpp
  batch_probe.cpp
  command.cpp
  completion.cpp
  convert.cpp
  delete.cpp
  diff.cpp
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
  manual.cpp
  merge.cpp
  models.cpp
  output.cpp
  output_files.cpp
  predict.cpp prediction_text.cpp probe_answer.cpp
  progress.cpp
  report.cpp
  run.cpp
  runs.cpp
  show.cpp
  show_text.cpp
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
  perfcast_report
  perfcast_scheduler
  perfcast_study
  perfcast_tuner
  perfcast_models)
target_compile_definitions(perfcast PRIVATE PERFCAST_VERSION="${PROJECT_VERSION}")
add_dependencies(perfcast perfcast-guard perfcast_runtime)
install(TARGETS perfcast)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  completion/perfcast.bash completion/_perfcast completion/perfcast.fish perfcast.1.in)
file(READ completion/perfcast.bash bash)
file(READ completion/_perfcast zsh)
file(READ completion/perfcast.fish fish)
file(READ perfcast.1.in manual)
string(CONFIGURE "${manual}" manual @ONLY)
configure_file(texts.h.in texts.h @ONLY)
target_include_directories(perfcast PRIVATE ${PROJECT_BINARY_DIR})
install(FILES completion/perfcast.bash DESTINATION share/bash-completion/completions RENAME perfcast)
install(FILES completion/_perfcast DESTINATION share/zsh/site-functions)
install(FILES completion/perfcast.fish DESTINATION share/fish/vendor_completions.d)

add_custom_command(TARGET perfcast POST_BUILD COMMAND perfcast manual > perfcast.1 BYPRODUCTS perfcast.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/perfcast.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
