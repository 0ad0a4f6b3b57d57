add_library(perfcast_libsvm STATIC dealing.cpp samples.cpp)
target_link_libraries(perfcast_libsvm PUBLIC perfcast_workloads)
