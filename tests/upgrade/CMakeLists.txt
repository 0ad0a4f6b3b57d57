perfcast_test(upgrade_test SOURCES upgrade_test.cpp)
target_compile_definitions(upgrade_test PRIVATE PERFCAST_CLANG="${PERFCAST_LLVM_VERSION}")
