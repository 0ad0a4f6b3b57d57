# The C API links only the first two, and so needs no database.
perfcast_library(parameters perfcast_base_table perfcast_models)
perfcast_library(shelf perfcast_forecast_parameters)
# It calls the collector, so the C API must be able to leave it out.
set_source_files_properties(shelf/stored_models.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
perfcast_library(progress perfcast_collector)
perfcast_library(estimate perfcast_forecast_parameters perfcast_forecast_progress)
perfcast_library(training perfcast_forecast_estimate)
perfcast_library(drift perfcast_forecast_shelf perfcast_forecast_training)
perfcast_library(skip perfcast_forecast_progress)
perfcast_library(probe perfcast_forecast_drift perfcast_forecast_skip)
perfcast_library(. perfcast_forecast_probe)
