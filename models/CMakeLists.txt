find_package(Eigen3 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(ZLIB REQUIRED)
pkg_check_modules(XGBOOST REQUIRED IMPORTED_TARGET xgboost) # Debian's CMake package for it is broken.
add_compile_definitions(EIGEN_DONT_PARALLELIZE)
add_compile_options(-fopenmp-simd)

perfcast_library(data perfcast_base nlohmann_json::nlohmann_json)
perfcast_library(trees perfcast_models_data PRIVATE OpenMP::OpenMP_CXX PkgConfig::XGBOOST)
perfcast_library(gp perfcast_models_data PRIVATE Eigen3::Eigen)
perfcast_library(trend perfcast_models_gp PRIVATE Eigen3::Eigen)
perfcast_library(bridge perfcast_models_gp PRIVATE Eigen3::Eigen)
perfcast_library(scaling perfcast_models_data)
perfcast_library(regression perfcast_models_bridge perfcast_models_scaling perfcast_models_trees perfcast_models_trend
  PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX ZLIB::ZLIB)
perfcast_library(transfer perfcast_models_regression PRIVATE Eigen3::Eigen)
perfcast_library(. perfcast_models_transfer PRIVATE Threads::Threads)
