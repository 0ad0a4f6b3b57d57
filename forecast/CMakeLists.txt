# Apart, so that the C API needs no database.
add_library(perfcast_parameters STATIC
  check_files.cpp examples.cpp later_runs.cpp model_shelf.cpp no_limit.cpp parameters.cpp)
target_link_libraries(perfcast_parameters PUBLIC perfcast_base perfcast_models)

add_library(perfcast_forecast STATIC
  change.cpp check.cpp drift.cpp eta.cpp input_names.cpp labels.cpp observation.cpp source.cpp
  stored_models.cpp training.cpp
  probe.cpp probe_examples.cpp probe_first_run.cpp probe_point.cpp probe_training.cpp probe_watch.cpp
  projection.cpp projection_calls.cpp projection_course.cpp projection_loops.cpp projection_patience.cpp)
target_link_libraries(perfcast_forecast PUBLIC perfcast_base perfcast_collector perfcast_models perfcast_parameters)

# Apart, so that a program which only predicts needs no reader of studies.
add_library(perfcast_advice STATIC advice.cpp)
target_link_libraries(perfcast_advice PUBLIC perfcast_forecast perfcast_study)
