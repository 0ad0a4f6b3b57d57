pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)

# The part that the workloads need, apart so that rebuilding them with another compiler is quick.
add_library(perfcast_base_input STATIC duration.cpp files.cpp input.cpp number.cpp text.cpp time_unit.cpp)
target_link_libraries(perfcast_base_input PUBLIC fmt::fmt PRIVATE PkgConfig::libarchive)

add_library(perfcast_base STATIC
  amount.cpp capture.cpp process.cpp size.cpp slurm.cpp stop_signals.cpp
  table.cpp table_layout.cpp table_numbers.cpp table_records.cpp)
target_link_libraries(perfcast_base PUBLIC perfcast_base_input PRIVATE ${CSV_LIBRARY})
target_include_directories(perfcast_base SYSTEM PRIVATE ${CSV_INCLUDE_DIR})

# glibc has iconv, but where GNU libiconv lies beside the other libraries, as in conda and Spack, its header comes first.
find_library(ICONV_LIBRARY iconv)
if(ICONV_LIBRARY)
  target_link_libraries(perfcast_base_input PRIVATE ${ICONV_LIBRARY})
endif()
