perfcast_test(install_test SOURCES installation_test.cpp)
target_compile_definitions(install_test PRIVATE
  CMAKE="${CMAKE_COMMAND}" CPACK="${CMAKE_CPACK_COMMAND}" LIBDIR="${CMAKE_INSTALL_LIBDIR}")
if(PERFCAST_WITH_LLVM)
  target_sources(install_test PRIVATE compilers_test.cpp)
  target_compile_definitions(install_test PRIVATE WITH_COMPILERS)
endif()
if(PERFCAST_WITH_WORKLOADS)
  target_compile_definitions(install_test PRIVATE WITH_WORKLOADS)
endif()
# Debugging information and sanitizers name the source, and a sanitized library loads only into a sanitized program.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT CMAKE_CXX_FLAGS MATCHES "-g|-fsanitize")
  target_compile_definitions(install_test PRIVATE AS_RELEASED)
endif()
