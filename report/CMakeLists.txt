find_file(PERFCAST_CHART_JS NAMES chart.umd.min.js chart.umd.js chart.min.js
  PATHS ${CMAKE_PREFIX_PATH} ${CMAKE_SYSTEM_PREFIX_PATH}
  PATH_SUFFIXES share/javascript/chart.js lib/node_modules/chart.js/dist
  DOC "Chart.js 3 or later as one file, which reports hold")
find_path(PERFCAST_MUSTACHE_DIR mustache.hpp PATH_SUFFIXES kainjow DOC "The folder of Kainjow Mustache's header")

add_library(perfcast_report STATIC
  accuracy.cpp app_page.cpp drivers.cpp effects.cpp history.cpp jobs_page.cpp layers.cpp places.cpp scaling.cpp
  studies.cpp validation.cpp wording.cpp)
target_link_libraries(perfcast_report
  PUBLIC perfcast_base perfcast_collector perfcast_models perfcast_scheduler perfcast_study
  PRIVATE Threads::Threads)

if(EXISTS "${PERFCAST_CHART_JS}")
  file(READ "${PERFCAST_CHART_JS}" library)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PERFCAST_CHART_JS}")
endif()
if(NOT "${library}" MATCHES "Chart\\.js v[3-9]")
  set(missing "Chart.js 3 or later")
  set(fix "install libjs-chart.js or give CMake -DPERFCAST_CHART_JS=PATH/chart.min.js")
elseif(NOT EXISTS "${PERFCAST_MUSTACHE_DIR}/mustache.hpp")
  set(missing "Kainjow Mustache")
  set(fix "install libkainjow-mustache-dev or give CMake -DPERFCAST_MUSTACHE_DIR=FOLDER")
endif()
if(missing)
  message(WARNING "Perfcast will draw no reports without ${missing}; ${fix}")
  target_sources(perfcast_report PRIVATE html_absent.cpp)
  target_compile_definitions(perfcast_report PRIVATE MISSING_LIBRARY="${missing}" MISSING_LIBRARY_FIX="${fix}")
  return()
endif()

set(PERFCAST_DRAWS_REPORTS ON PARENT_SCOPE)
foreach(file page.html table.html page.css scales.js charts.js)
  string(MAKE_C_IDENTIFIER ${file} name)
  file(READ ${file} ${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
configure_file(assets.h.in assets.h @ONLY)
target_sources(perfcast_report PRIVATE html.cpp)
target_include_directories(perfcast_report PRIVATE ${PROJECT_BINARY_DIR})
target_include_directories(perfcast_report SYSTEM PRIVATE ${PERFCAST_MUSTACHE_DIR})
