add_library(perfcast_readers STATIC readers.cpp)
target_link_libraries(perfcast_readers PUBLIC
  perfcast_libraries perfcast_pagerank perfcast_paramserver perfcast_splz
  perfcast_point_file perfcast_svm_file perfcast_test_support)

perfcast_test(readers_test SOURCES readers_test.cpp LIBRARIES perfcast_readers)

add_library(perfcast_fuzzer OBJECT fuzzer.cpp)
if(PERFCAST_SANITIZE)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE perfcast_fuzzer perfcast_readers)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  perfcast_libraries_in(libraries base slurm collector forecast scheduler study)
  foreach(library IN LISTS libraries ITEMS perfcast_libsvm perfcast_pagerank perfcast_paramserver perfcast_point_file
      perfcast_splz perfcast_svm_file perfcast_trace)
    target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()
