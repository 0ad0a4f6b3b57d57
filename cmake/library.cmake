# perfcast_library(FOLDER [LIBRARIES...] [PRIVATE LIBRARIES...]) makes the library of one subject.
#
# In collector/, the folder `store` gives perfcast_collector_store, of all the sources in and below it. The
# folder `.` gives perfcast_collector, of those that are in no subfolder.
function(perfcast_library folder)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME parent)
  if(folder STREQUAL ".")
    set(target perfcast_${parent})
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  else()
    set(target perfcast_${parent}_${folder})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  endif()
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${target} STATIC ${sources})
  target_link_libraries(${target} PUBLIC ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR})
  set_property(GLOBAL APPEND PROPERTY PERFCAST_LIBRARIES ${target})
endfunction()

# perfcast_libraries_in(VARIABLE FOLDERS...) lists those that these top folders have made so far.
function(perfcast_libraries_in variable)
  get_property(libraries GLOBAL PROPERTY PERFCAST_LIBRARIES)
  list(JOIN ARGN "|" folders)
  list(FILTER libraries INCLUDE REGEX "^perfcast_(${folders})")
  set(${variable} ${libraries} PARENT_SCOPE)
endfunction()
