add_library(perfcast_forecast STATIC
  change.cpp check.cpp drift.cpp eta.cpp input_names.cpp model_shelf.cpp stored_models.cpp
  observation.cpp parameters.cpp probe.cpp probe_point.cpp probe_training.cpp source.cpp training.cpp
  probe_first_run.cpp probe_watch.cpp
  projection.cpp projection_calls.cpp projection_course.cpp projection_loops.cpp projection_patience.cpp)
target_link_libraries(perfcast_forecast PUBLIC perfcast_base perfcast_collector perfcast_models)

# Apart, so that a program which only predicts needs no reader of studies.
add_library(perfcast_advice STATIC advice.cpp)
target_link_libraries(perfcast_advice PUBLIC perfcast_forecast perfcast_study)
