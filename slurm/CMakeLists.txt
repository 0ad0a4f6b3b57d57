pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

perfcast_library(. perfcast_base PRIVATE PkgConfig::re2)
