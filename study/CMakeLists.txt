find_path(PEGTL_INCLUDE_DIR tao/pegtl.hpp REQUIRED) # Its headers are all of it, so a copy of them will do.
find_package(tomlplusplus REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

file(READ recipe/pipefail.sh script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS recipe/pipefail.sh)
file(CONFIGURE OUTPUT pipefail_script.h @ONLY
  CONTENT "#pragma once\ninline constexpr const char* pipefail_script = R\"sh(@script@)sh\";\n")

perfcast_library(space perfcast_base_table)
target_include_directories(perfcast_study_space SYSTEM PRIVATE ${PEGTL_INCLUDE_DIR})
perfcast_library(. perfcast_study_space)
perfcast_library(recipe perfcast_collector perfcast_study_space PRIVATE PkgConfig::re2)
perfcast_library(file perfcast_study perfcast_study_recipe PRIVATE tomlplusplus::tomlplusplus)
perfcast_library(journal perfcast_study perfcast_study_recipe)
perfcast_library(runners perfcast_forecast_running perfcast_study_journal)
perfcast_library(driver perfcast_forecast_drift perfcast_study_file perfcast_study_runners)
perfcast_library(upkeep perfcast_forecast_scale perfcast_study_journal)
