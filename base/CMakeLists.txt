add_library(perfcast_base STATIC files.cpp)
target_link_libraries(perfcast_base PUBLIC fmt::fmt)
