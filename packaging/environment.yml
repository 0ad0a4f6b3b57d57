# What Perfcast needs from conda-forge, for a build without root. docs/installing.md has the steps, and says how to add
# libcsv and PEGTL.
name: perfcast
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake >=3.22
  - ninja
  - make
  - pkg-config
  # Clang compiles users' C++ against this GCC's standard library, so the two must be of an age.
  - binutils
  - gcc 14.*
  - gxx 14.*
  - clang 19.*
  - clangxx 19.*
  - llvmdev 19.*
  - llvm-openmp 19.*
  - libxgboost * cpu*
  - cli11
  - eigen
  - fmt
  - libarchive
  - libsqlite
  - nlohmann_json
  - papi
  - python
  - re2
  - sqlitecpp
  - tomlplusplus
  - zlib
