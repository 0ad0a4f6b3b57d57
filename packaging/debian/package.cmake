# cmake --build build --target package
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Perfcast developers" CACHE STRING "The package's maintainer, as: Name <address>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "predicts how long HPC jobs take, and tunes them")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Perfcast's compilers instrument an MPI, OpenMP or serial program. From a few
small runs it learns to tell a large job's time by its first moments. It also
tunes any command's parameters, and predicts a cluster's jobs from its log
for Slurm's backfill.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/follow_policy.cmake)

# dpkg-shlibdeps finds the libraries that are linked. The lists below have what is run, or loaded at run time.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
file(CONFIGURE OUTPUT shlibs CONTENT "libperfcast 1 perfcast (>= @PROJECT_VERSION@)\n") # for what links the C API
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/shlibs)
set(recommends "mpi-default-bin | openmpi-bin | mpich")
set(suggests slurm-client bash-completion)
if(PERFCAST_WITH_LLVM)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS clang-${PERFCAST_LLVM_VERSION})
  list(APPEND recommends "mpi-default-dev | libopenmpi-dev | libmpich-dev" libomp-${PERFCAST_LLVM_VERSION}-dev)
  list(APPEND suggests flang-${PERFCAST_LLVM_VERSION})
endif()
if(PERFCAST_WITH_PAPI)
  list(APPEND recommends libpapi-dev) # It brings the libpapi whose header the runtime was built with.
endif()
list(JOIN recommends ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
list(JOIN suggests ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)

set(CPACK_SOURCE_GENERATOR "")
include(CPack)
