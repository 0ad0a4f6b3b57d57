set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(bench_tables tables.cpp)
target_link_libraries(bench_tables PRIVATE perfcast_models)
