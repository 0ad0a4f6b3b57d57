find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

file(READ schema.sql schema)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS schema.sql)
file(CONFIGURE OUTPUT schema.h CONTENT "#pragma once\ninline constexpr const char* schema = R\"sql(@schema@)sql\";\n" @ONLY)

add_library(perfcast_collector STATIC
  comparison.cpp costs.cpp csv.cpp gpu_activity.cpp import.cpp installation.cpp job.cpp job_environment.cpp naming.cpp
  noise.cpp output_channel.cpp output_relay.cpp output_tap.cpp owner.cpp pager_keys.cpp places.cpp
  profile.cpp progress_pattern.cpp progress_trace.cpp record.cpp run.cpp run_folder.cpp running_job.cpp
  signal_relay.cpp srun.cpp status_line.cpp store.cpp store_changes.cpp store_lock.cpp store_merge.cpp
  secret_spans.cpp secrets.cpp store_folder.cpp store_lease.cpp store_opening.cpp store_vfs.cpp termination.cpp
  store_writer.cpp time_limit.cpp trace_events.cpp traces.cpp
  app_name.cpp launchers.cpp own_paths.cpp shell_line.cpp
  formats/extrap_names.cpp formats/extrap_read.cpp formats/extrap_scan.cpp formats/extrap_write.cpp
  formats/formats.cpp formats/json.cpp formats/kernel_tuner.cpp formats/run_list.cpp formats/source.cpp formats/t4.cpp
  formats/choices.cpp formats/columns.cpp formats/heading.cpp formats/hyperfine.cpp formats/listed_runs.cpp
  formats/outcome.cpp formats/packed_runs.cpp formats/row_labels.cpp formats/time_cell.cpp formats/time_unit.cpp
  probe/guard_delays.cpp probe/guard_notes.cpp probe/incidents.cpp probe/output_tail.cpp probe/probed_job.cpp
  probe/scratch_folder.cpp)
target_include_directories(perfcast_collector PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(perfcast_collector
  PUBLIC perfcast_base perfcast_trace nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::re2 SQLiteCpp SQLite::SQLite3 Threads::Threads)
set_source_files_properties(installation.cpp PROPERTIES COMPILE_DEFINITIONS LLVM_MAJOR="${PERFCAST_LLVM_VERSION}")
