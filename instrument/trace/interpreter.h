// What the library that is loaded into Python needs of the runtime, beyond the calls of compiled code. The
// two are installed together.
#pragma once

#include "instrument/trace/module.h"

namespace perfcast::trace {

inline constexpr const char* python_library = "libperfcast_python.so";

}  // namespace perfcast::trace

extern "C" {
// In place of perfcast_register_v1. An interpreter's forked child leaves no trace until it has called this,
// with a module or with null.
[[gnu::visibility("default")]] void perfcast_register_script(perfcast::trace::Module* module);
// For ranks that neither MPI nor their launcher has numbered.
[[gnu::visibility("default")]] void perfcast_set_rank(int rank, int ranks);
[[gnu::visibility("default")]] bool perfcast_may_skip();
}
