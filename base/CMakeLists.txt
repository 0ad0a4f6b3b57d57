pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(perfcast_base STATIC
  duration.cpp files.cpp input.cpp number.cpp table.cpp table_layout.cpp table_numbers.cpp table_records.cpp)
target_link_libraries(perfcast_base PUBLIC fmt::fmt PRIVATE PkgConfig::libarchive ${CSV_LIBRARY})
