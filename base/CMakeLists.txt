pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)

perfcast_library(. fmt::fmt PRIVATE PkgConfig::libarchive)
perfcast_library(table perfcast_base PRIVATE ${CSV_LIBRARY})
target_include_directories(perfcast_base_table SYSTEM PRIVATE ${CSV_INCLUDE_DIR})

# glibc has iconv, but where GNU libiconv lies beside the other libraries, as in conda and Spack, its header comes first.
find_library(ICONV_LIBRARY iconv)
if(ICONV_LIBRARY)
  target_link_libraries(perfcast_base PRIVATE ${ICONV_LIBRARY})
endif()
