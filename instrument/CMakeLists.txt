add_library(perfcast_trace STATIC trace/reader.cpp)

add_subdirectory(runtime)
