# Where things go under the prefix. The programs find their parts from their own path, so an installation can be moved.
include(GNUInstallDirs)

# Like libexec, it is the same where libraries go to lib64. base::library_folder() has it too.
set(PERFCAST_LIBRARY_DIR lib/perfcast)

if(NOT CMAKE_INSTALL_BINDIR STREQUAL "bin" OR IS_ABSOLUTE "${CMAKE_INSTALL_LIBDIR}"
    OR IS_ABSOLUTE "${CMAKE_INSTALL_INCLUDEDIR}")
  message(FATAL_ERROR "Perfcast finds its parts under one prefix: leave CMAKE_INSTALL_BINDIR as bin, and give "
    "CMAKE_INSTALL_LIBDIR and CMAKE_INSTALL_INCLUDEDIR relative to the prefix.")
endif()

# Libraries from conda, Spack or a module are then found in a batch job that has loaded none of them.
option(CMAKE_INSTALL_RPATH_USE_LINK_PATH "Record the folders of libraries that are not the system's" ON)
