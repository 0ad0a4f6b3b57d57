# The MPI adapter. It needs no MPI to build: the job's own is found at run time.
target_sources(perfcast_runtime PRIVATE
  abi.cpp binding.cpp collectives.cpp communicators.cpp files.cpp lifetime.cpp one_sided.cpp point_to_point.cpp
  weak_references.cpp wrapper.cpp)
target_link_options(perfcast_runtime PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map")
