find_package(Threads REQUIRED)

add_library(perfcast_splz STATIC
  all_blocks.cpp dijkstra.cpp dimacs.cpp index_writer.cpp made_roads.cpp mapped_index.cpp moving_tree.cpp
  region_block.cpp regions.cpp road_graph.cpp skeleton.cpp tree.cpp tree_code.cpp)
target_link_libraries(perfcast_splz PUBLIC perfcast_workloads Threads::Threads)

add_executable(splz bench.cpp build.cpp check.cpp main.cpp query.cpp)
target_link_libraries(splz PRIVATE perfcast_splz)
install(TARGETS splz)
