// The module through which the package _perfcast reaches the runtime. _perfcast/native.pyi describes it.
#pragma once

#include "instrument/python/api.h"

namespace perfcast::python {

// Null, with an exception, on failure.
PyObject* make_native_module();

}  // namespace perfcast::python
