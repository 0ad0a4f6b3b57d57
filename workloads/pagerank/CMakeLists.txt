add_library(perfcast_pagerank STATIC edge_list.cpp made_graph.cpp pagerank.cpp)
target_link_libraries(perfcast_pagerank PUBLIC perfcast_workloads)

add_executable(pagerank main.cpp options.cpp)
target_link_libraries(pagerank PRIVATE perfcast_pagerank)
install(TARGETS pagerank)
