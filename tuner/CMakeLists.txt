add_library(perfcast_tuner STATIC
  features.cpp
  final_check.cpp
  guidance.cpp
  importance.cpp
  method.cpp
  prior.cpp
  race.cpp
  search.cpp
  smooth_model.cpp
  standings.cpp
  statistics.cpp
  stopping.cpp
  surrogate.cpp
  tree_model.cpp
  tuning.cpp)
target_link_libraries(perfcast_tuner PUBLIC perfcast_base perfcast_models perfcast_study)
