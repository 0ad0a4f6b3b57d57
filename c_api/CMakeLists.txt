include(CMakePackageConfigHelpers)

# These go into the shared library. None of their functions can be interposed, so the compiler may still inline them.
perfcast_libraries_in(parts base slurm models forecast_parameters forecast_shelf scheduler_logs scheduler_model)
foreach(part IN LISTS parts)
  set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${part} PRIVATE -fno-semantic-interposition)
endforeach()

add_library(perfcast_c SHARED boundary.cpp job_model.cpp model.cpp)
target_link_libraries(perfcast_c PRIVATE ${parts})
target_compile_definitions(perfcast_c PRIVATE PERFCAST_VERSION="${PROJECT_VERSION}")
target_link_options(perfcast_c PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:--as-needed LINKER:--gc-sections
  LINKER:-z,nodelete) # A host that unloads its plugins must not unload OpenMP from under its threads.
set_target_properties(perfcast_c PROPERTIES
  OUTPUT_NAME perfcast EXPORT_NAME perfcast SOVERSION 1 PUBLIC_HEADER perfcast.h
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS perfcast_c EXPORT perfcast INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/perfcast)
install(EXPORT perfcast NAMESPACE perfcast:: FILE perfcastConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(perfcastConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/perfcastConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH prefix_from_pkgconfig /prefix/${CMAKE_INSTALL_LIBDIR}/pkgconfig /prefix)
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig ${prefix_from_pkgconfig})
configure_file(perfcast.pc.in perfcast.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/perfcast.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
