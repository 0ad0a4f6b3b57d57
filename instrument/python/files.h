// A Python file's tables, in the form in which the pass leaves those of a compiled one.
#pragma once

#include "instrument/python/api.h"
#include "instrument/trace/module.h"
#include "instrument/trace/places.h"

namespace perfcast::python {

// It lives for ever. Python's lock lets all threads share its slots.
struct File {
  trace::Module module;
  trace::Places places;
  uint64_t* slots;  // null until it is attached
};

// `sites` is a list of (name, line, kind, role) and `nodes` one of (name, line), with offsets into the bytes
// of `strings`, which start with the path. Null, with an exception, on failure.
File* make_file(PyObject* strings, uint64_t fingerprint, PyObject* sites, PyObject* nodes);

void attach(File& file);

}  // namespace perfcast::python
