find_file(PERFCAST_CHART_JS NAMES chart.umd.min.js chart.umd.js chart.min.js
  PATHS ${CMAKE_PREFIX_PATH} ${CMAKE_SYSTEM_PREFIX_PATH}
  PATH_SUFFIXES share/javascript/chart.js lib/node_modules/chart.js/dist
  DOC "Chart.js 3 or later as one file, which reports hold")
find_path(PERFCAST_MUSTACHE_DIR mustache.hpp PATH_SUFFIXES kainjow DOC "The folder of Kainjow Mustache's header")

perfcast_library(. perfcast_forecast perfcast_forecast_scale perfcast_scheduler_simulator perfcast_study_journal perfcast_tuner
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
  set_source_files_properties(html.cpp PROPERTIES HEADER_FILE_ONLY ON)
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
set_source_files_properties(html_absent.cpp PROPERTIES HEADER_FILE_ONLY ON)
target_include_directories(perfcast_report SYSTEM PRIVATE ${PERFCAST_MUSTACHE_DIR})
