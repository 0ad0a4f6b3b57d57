add_library(perfcast_active_learning STATIC
  aim.cpp
  error_curve.cpp
  estimate.cpp
  layout.cpp
  learner.cpp
  outlook.cpp
  pool.cpp
  predictions.cpp
  purpose.cpp
  sketch.cpp)
target_link_libraries(perfcast_active_learning PUBLIC perfcast_base perfcast_models perfcast_study)
