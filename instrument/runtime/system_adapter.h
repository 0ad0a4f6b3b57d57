// What the kernel knows of any process: CPU time, peak memory and I/O.
#pragma once

#include "instrument/runtime/adapter.h"

namespace perfcast::runtime {

const Adapter* system_adapter();

}  // namespace perfcast::runtime
