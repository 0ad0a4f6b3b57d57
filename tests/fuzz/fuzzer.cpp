// libFuzzer's entry, for the reader that $PERFCAST_FUZZ_READER names.
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/readers.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace perfcast::tests;
  const char* name = std::getenv("PERFCAST_FUZZ_READER");
  accepts(readers().at(name ? name : ""), {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
