add_library(perfcast_study STATIC
  candidates.cpp
  history.cpp
  loop.cpp
  parameter.cpp
  space.cpp
  table_runner.cpp
  trial.cpp)
target_link_libraries(perfcast_study PUBLIC perfcast_base perfcast_collector)
