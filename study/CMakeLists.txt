find_path(PEGTL_INCLUDE_DIR tao/pegtl.hpp REQUIRED) # Its headers are all of it, so a copy of them will do.
find_package(tomlplusplus REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

file(READ pipefail.sh script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pipefail.sh)
file(CONFIGURE OUTPUT pipefail_script.h @ONLY
  CONTENT "#pragma once\ninline constexpr const char* pipefail_script = R\"sh(@script@)sh\";\n")

add_library(perfcast_study STATIC
  batch_queue.cpp
  batch_trial.cpp
  candidates.cpp
  execution.cpp
  expression.cpp
  history.cpp
  inputs.cpp
  journal.cpp
  keyed_hash.cpp
  local_runner.cpp
  loop.cpp
  masking.cpp
  measure.cpp
  named_files.cpp
  parameter.cpp
  pipefail.cpp
  placeholders.cpp
  recipe.cpp
  resources.cpp
  settings.cpp
  sbatch_options.cpp
  slurm_runner.cpp
  space.cpp
  space_settings.cpp
  spelling.cpp
  stored_studies.cpp
  study.cpp
  sweep.cpp
  t1.cpp
  t1_values.cpp
  table_runner.cpp
  ticket.cpp
  trial.cpp
  workspace.cpp)
target_link_libraries(perfcast_study
  PUBLIC perfcast_base perfcast_collector
  PRIVATE PkgConfig::re2 tomlplusplus::tomlplusplus)
target_include_directories(perfcast_study SYSTEM PRIVATE ${PEGTL_INCLUDE_DIR})
target_include_directories(perfcast_study PRIVATE ${PROJECT_BINARY_DIR})
