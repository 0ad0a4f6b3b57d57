set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(bench_plain_trees STATIC models/plain_trees.cpp)
target_link_libraries(bench_plain_trees PUBLIC perfcast_models)

add_library(bench_measured STATIC models/measured.cpp)
target_link_libraries(bench_measured PUBLIC perfcast_base_table perfcast_models)

add_executable(bench_tables models/tables.cpp)
target_link_libraries(bench_tables PRIVATE bench_measured bench_plain_trees)

add_library(bench_laws STATIC models/laws.cpp)
target_link_libraries(bench_laws PUBLIC perfcast_models)

add_executable(bench_extrapolation models/extrapolation.cpp)
target_link_libraries(bench_extrapolation PRIVATE bench_laws bench_measured)

add_executable(bench_probe_models models/probe_models.cpp)
target_link_libraries(bench_probe_models PRIVATE bench_plain_trees perfcast_forecast)

if(PERFCAST_WITH_WORKLOADS)
  add_executable(bench_plain_pagerank workloads/plain_pagerank.cpp)
  target_link_libraries(bench_plain_pagerank PRIVATE perfcast_pagerank)
  add_executable(bench_svm_syrk workloads/svm_syrk.cpp)
  target_link_libraries(bench_svm_syrk PRIVATE perfcast_svm perfcast_gpu_check)
endif()

add_executable(bench_job_logs models/job_logs.cpp)
target_link_libraries(bench_job_logs PRIVATE perfcast_scheduler_simulator)

add_executable(bench_transfer models/transfer.cpp)
target_link_libraries(bench_transfer PRIVATE perfcast_forecast)

add_executable(bench_scaling scaling/main.cpp scaling/prior.cpp scaling/series.cpp)
target_link_libraries(bench_scaling PRIVATE perfcast_forecast)

add_executable(bench_learning studies/learning.cpp)
target_link_libraries(bench_learning PRIVATE perfcast_active_learning perfcast_forecast perfcast_study_file perfcast_study_runners)

add_executable(bench_tuning studies/tuning.cpp)
target_link_libraries(bench_tuning PRIVATE perfcast_study_runners perfcast_tuner)

add_library(bench_recordings STATIC replay/answers.cpp replay/recording.cpp)
target_link_libraries(bench_recordings PUBLIC perfcast_forecast)

add_executable(bench_replay replay/main.cpp)
target_link_libraries(bench_replay PRIVATE bench_recordings)
