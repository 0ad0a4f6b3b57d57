# A unity build compiles a target's files as one, which is several times quicker from scratch. So that no file
# need know the private names of its neighbours, one that defines a name again is compiled by itself.

# What a formatted source file defines: its lines that start in the first column, up to their name.
function(perfcast_names_in file variable)
  file(READ ${file} text)
  # Raw strings hold other languages.
  string(ASCII 1 close)
  string(REGEX REPLACE "\\)[a-z]*\"" "${close}" text "${text}")
  string(REGEX REPLACE "R\"[a-z]*\\([^${close}]*" "" text "${text}")
  string(REGEX MATCHALL "\n[A-Za-z][^][\n(={;]*" lines "${text}")
  list(FILTER lines EXCLUDE REGEX "^\n(namespace|using namespace|using [a-z_]+::|template|extern|static_assert|[A-Z_]+$)")
  list(TRANSFORM lines REPLACE "( final| : .*| )+$" "")
  list(TRANSFORM lines REPLACE "^.*[^A-Za-z0-9_:]" "")
  set(${variable} ${lines} PARENT_SCOPE)
endfunction()

# For every target in and below the folder.
function(perfcast_part_unity_builds folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    set(taken "")
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
      perfcast_names_in(${source} names)
      set(fresh ${names})
      list(REMOVE_ITEM fresh "" ${taken})
      if("${fresh}" STREQUAL "${names}")
        list(APPEND taken ${names})
      else()
        set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
      endif()
    endforeach()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    perfcast_part_unity_builds(${inner})
  endforeach()
endfunction()

if(CMAKE_UNITY_BUILD)
  cmake_language(DEFER CALL perfcast_part_unity_builds ${CMAKE_SOURCE_DIR})
  # Lint compiles file by file, and warns there of a name that hides another.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-shadow>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC takes a source file that a unit includes for a header.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
  endif()
endif()
