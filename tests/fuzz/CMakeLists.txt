add_library(perfcast_readers STATIC readers.cpp)
target_link_libraries(perfcast_readers PUBLIC
  perfcast_forecast perfcast_pagerank perfcast_paramserver perfcast_scheduler perfcast_splz perfcast_study
  perfcast_point_file perfcast_svm_file perfcast_test_support)

perfcast_test(readers_test SOURCES readers_test.cpp LIBRARIES perfcast_readers)

add_library(perfcast_fuzzer OBJECT fuzzer.cpp)
if(PERFCAST_SANITIZE)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE perfcast_fuzzer perfcast_readers)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  foreach(library base base_input collector forecast libsvm pagerank paramserver point_file scheduler splz study
      svm_file trace)
    target_compile_options(perfcast_${library} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()
