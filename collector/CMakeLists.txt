find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

file(READ store/schema.sql schema)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS store/schema.sql)
file(CONFIGURE OUTPUT schema.h CONTENT "#pragma once\ninline constexpr const char* schema = R\"sql(@schema@)sql\";\n" @ONLY)

file(READ printed/programs.toml programs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS printed/programs.toml)
file(CONFIGURE OUTPUT programs.h CONTENT "#pragma once\ninline constexpr const char* programs_table = R\"toml(@programs@)toml\";\n" @ONLY)

perfcast_library(command perfcast_base perfcast_trace)
perfcast_library(profile perfcast_base perfcast_trace nlohmann_json::nlohmann_json)
perfcast_library(output perfcast_base perfcast_trace PRIVATE PkgConfig::re2)
perfcast_library(printed perfcast_collector_output PRIVATE PkgConfig::re2 tomlplusplus::tomlplusplus Threads::Threads)
perfcast_library(formats perfcast_base_table perfcast_collector_command nlohmann_json::nlohmann_json)
perfcast_library(store perfcast_collector_formats perfcast_collector_profile
  PRIVATE SQLiteCpp SQLite::SQLite3 Threads::Threads)
perfcast_library(job perfcast_collector_output perfcast_collector_store perfcast_slurm)
perfcast_library(probe perfcast_collector_job perfcast_collector_printed PRIVATE Threads::Threads)
perfcast_library(. perfcast_collector_probe)
set_source_files_properties(installation.cpp PROPERTIES COMPILE_DEFINITIONS LLVM_MAJOR="${PERFCAST_LLVM_VERSION}")
