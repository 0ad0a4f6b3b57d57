find_package(Eigen3 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(ZLIB REQUIRED)
pkg_check_modules(XGBOOST REQUIRED IMPORTED_TARGET xgboost) # Debian's CMake package for it is broken.

add_library(perfcast_models STATIC
  answer.cpp
  bridge.cpp
  bridge_kernel.cpp
  calibration.cpp
  candidates.cpp
  correction.cpp
  domain.cpp
  drivers.cpp
  encoding.cpp
  excess.cpp
  exponents.cpp
  extrapolation.cpp
  folds.cpp
  gaussian_process.cpp
  kriging.cpp
  law.cpp
  long_runs.cpp
  mixture.cpp
  model.cpp
  projection_exit.cpp
  projection_pace.cpp
  projection_range.cpp
  ranker.cpp
  regression.cpp
  restraint.cpp
  reweighting.cpp
  rivals.cpp
  search.cpp
  selection.cpp
  sizes.cpp
  solver.cpp
  storage.cpp
  surface.cpp
  terms.cpp
  training.cpp
  transfer.cpp
  transfer_domains.cpp
  transfer_training.cpp
  trees.cpp
  trend.cpp word_reach.cpp)
target_compile_definitions(perfcast_models PRIVATE EIGEN_DONT_PARALLELIZE)
target_link_libraries(perfcast_models
  PUBLIC perfcast_base nlohmann_json::nlohmann_json
  PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX PkgConfig::XGBOOST ZLIB::ZLIB)
