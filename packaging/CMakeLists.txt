# What is installed beside the programs, and the Debian package.
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

if(PERFCAST_WITH_WORKLOADS)
  file(GLOB studies CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/workloads/*/*.toml)
  foreach(study ${studies})
    cmake_path(GET study PARENT_PATH folder)
    install(FILES ${PROJECT_SOURCE_DIR}/${study} DESTINATION share/perfcast/${folder})
  endforeach()
endif()

if(PERFCAST_WITH_LLVM)
  file(CONFIGURE OUTPUT compiler.1 CONTENT ".so man1/perfcast.1\n")
  get_property(compilers DIRECTORY ${PROJECT_SOURCE_DIR}/instrument/compiler PROPERTY BUILDSYSTEM_TARGETS)
  list(FILTER compilers INCLUDE REGEX "^perfcast-")
  foreach(compiler ${compilers})
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/compiler.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME ${compiler}.1)
  endforeach()
endif()

configure_file(modulefile.in modulefile @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/modulefile DESTINATION share/modulefiles/perfcast RENAME ${PROJECT_VERSION})

include(debian/package.cmake)
