# It uses the stable interface of CPython 3.9, so any version's headers will do. Its symbols are the interpreter's.
pkg_check_modules(PYTHON REQUIRED python3>=3.9)
add_library(perfcast_python MODULE files.cpp native.cpp notes.cpp start.cpp visit.cpp)
target_include_directories(perfcast_python SYSTEM PRIVATE ${PYTHON_INCLUDE_DIRS})
target_compile_options(perfcast_python PRIVATE $<TARGET_PROPERTY:perfcast_guest,INTERFACE_COMPILE_OPTIONS> -fno-plt)
target_link_options(perfcast_python PRIVATE LINKER:--as-needed)
target_link_libraries(perfcast_python PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS perfcast_python DESTINATION ${PERFCAST_LIBRARY_DIR})

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} _perfcast/*.py)
foreach(module ${modules})
  configure_file(${module} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${module} COPYONLY)
endforeach()
install(FILES ${modules} DESTINATION ${PERFCAST_LIBRARY_DIR}/_perfcast)
