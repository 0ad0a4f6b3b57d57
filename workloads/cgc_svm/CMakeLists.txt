add_subdirectory(solver)

add_executable(cgc-svm main.cpp model_file.cpp options.cpp report.cpp)
target_link_libraries(cgc-svm PRIVATE perfcast_svm perfcast_libsvm)
install(TARGETS cgc-svm)
