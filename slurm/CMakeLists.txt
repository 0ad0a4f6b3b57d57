perfcast_library(. perfcast_base)
