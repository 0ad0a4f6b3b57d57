// CPython's interface, as far as one binary can use it in 3.9 and all later versions.
#pragma once

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x03090000
#include <Python.h>

// Public, and exported by all of them, though no part of the stable interface.
extern "C" {
PyAPI_FUNC(int) PySys_AddAuditHook(int (*hook)(const char*, PyObject*, void*), void* data);
PyAPI_FUNC(PyObject*)
    PyRun_StringFlags(const char* text, int start, PyObject* globals, PyObject* locals, void* flags);
// It writes a frame's f_locals back. From 3.13 on they write through.
[[gnu::weak]] PyAPI_FUNC(void) PyFrame_LocalsToFast(PyFrameObject* frame, int clear);
}

namespace perfcast::python {

inline PyObject* shared(PyObject* object) {
  Py_INCREF(object);
  return object;
}

// Owns a reference, or none.
class Reference {
 public:
  explicit Reference(PyObject* owned) : object_(owned) {}
  ~Reference() { Py_XDECREF(object_); }
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;

  PyObject* get() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  PyObject* object_;
};

}  // namespace perfcast::python
