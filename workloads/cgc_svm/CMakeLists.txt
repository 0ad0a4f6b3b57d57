add_subdirectory(solver)

add_library(perfcast_svm_file STATIC model_file.cpp)
target_link_libraries(perfcast_svm_file PUBLIC perfcast_svm perfcast_libsvm)

add_executable(cgc-svm main.cpp options.cpp report.cpp)
target_link_libraries(cgc-svm PRIVATE perfcast_svm_file)
install(TARGETS cgc-svm)
