# Clang supplies LLVM's symbols when it loads the plugin.
add_library(perfcast_pass MODULE
  choose.cpp choose_values.cpp clocks.cpp counting.cpp frames.cpp loop_shape.cpp lower.cpp naming.cpp origin.cpp
  plugin.cpp route.cpp sites.cpp slots.cpp stubs.cpp trips.cpp)
target_include_directories(perfcast_pass SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_options(perfcast_pass PRIVATE -O1 -fno-exceptions -fno-rtti -fvisibility-inlines-hidden)
install(TARGETS perfcast_pass DESTINATION ${PERFCAST_LIBRARY_DIR})
target_sources(perfcast_pass PRIVATE fortran.cpp)
