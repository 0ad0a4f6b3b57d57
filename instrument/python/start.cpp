// Gets the package _perfcast into the interpreter, by an audit hook (PEP 578) that is added before Python
// starts. A sitecustomize on PYTHONPATH would hide the user's own, show in the job's environment, and be
// ignored under -I.
#include <dlfcn.h>

#include <cstring>
#include <string_view>
#include <utility>

#include "instrument/python/native.h"

namespace perfcast::python {
namespace {

using std::string_view;

PyObject* package;
PyInterpreterState* interpreter;  // Any other has modules of its own.

// It imports nothing that a file beside the user's script could stand in for.
constexpr const char* importer = R"(
import _imp, sys, _frozen_importlib as bootstrap, _frozen_importlib_external as external
spec = external.spec_from_file_location("_perfcast", library.rpartition("/")[0] + "/_perfcast/__init__.py")
sys.modules["_perfcast.native"] = native
package = sys.modules["_perfcast"] = bootstrap.module_from_spec(spec)
code = spec.loader.get_code("_perfcast")
_imp._fix_co_filename(code, "<frozen _perfcast>")
exec(code, vars(package))
)";

// An interrupt is the job's, and any other exception our fault.
int forgive_fault() {
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return -1;
  PyErr_Clear();
  return 0;
}

void load_package() {
  static bool has_tried;
  Dl_info library{};
  if (std::exchange(has_tried, true) || dladdr(&has_tried, &library) == 0) return;
  interpreter = PyInterpreterState_Get();
  const Reference names(Py_BuildValue("{sNsN}", "native", make_native_module(), "library",
                                      PyUnicode_DecodeFSDefault(library.dli_fname)));
  if (names && Reference(PyRun_StringFlags(importer, Py_file_input, names.get(), names.get(), nullptr)))
    package = shared(PyDict_GetItemString(names.get(), "package"));
}

// As CPython does after a script. Only its own way of running code makes it die of SIGINT after an interrupt.
void close_script(PyObject* globals) {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  for (const char* name : {"stderr", "stdout"}) {
    if (PyObject* stream = PySys_GetObject(name)) Py_DecRef(PyObject_CallMethod(stream, "flush", nullptr));
    PyErr_Clear();
  }
  if (type == PyExc_KeyboardInterrupt)
    Py_DecRef(PyRun_StringFlags("raise KeyboardInterrupt", Py_file_input, globals, globals, nullptr));
  PyErr_Restore(type, value, traceback);
}

// The hook cannot hand Python other code, so it runs the script itself and then has Python exit. No frame of
// ours lies below the script's.
int run_script(PyObject* path) {
  const Reference code(PyObject_CallMethod(package, "prepare_script", "(O)", path));
  if (!code || code.get() == Py_None) return forgive_fault();
  PyObject* globals = PyModule_GetDict(PyImport_AddModule("__main__"));
  const Reference result(PyEval_EvalCode(code.get(), globals, globals));
  close_script(globals);
  if (result) PyErr_SetNone(PyExc_SystemExit);
  return -1;
}

int on_attribute_read(PyObject* arguments) {
  static thread_local bool is_busy;
  if (is_busy || !Py_IsInitialized() || PyInterpreterState_Get() != interpreter ||
      PyTuple_Size(arguments) != 2 || !PyUnicode_Check(PyTuple_GetItem(arguments, 1)) ||
      PyUnicode_CompareWithASCIIString(PyTuple_GetItem(arguments, 1), "__code__") != 0)
    return 0;
  is_busy = true;
  const Reference result(PyObject_CallMethod(package, "on_code_read", "(O)", PyTuple_GetItem(arguments, 0)));
  is_busy = false;
  // It has no fault of its own but a lack of stack, so any other exception is a signal handler's.
  return result || PyErr_ExceptionMatches(PyExc_RecursionError) ? forgive_fault() : -1;
}

int on_event(const char* name, PyObject* arguments, void* /*unused*/) {
  if (name[0] == 'o' && package && std::strcmp(name, "object.__getattr__") == 0)
    return on_attribute_read(arguments);
  if (name[0] != 'c') return 0;
  const string_view event = name;
  if (event != "cpython.run_file" && event != "cpython.run_module" && event != "cpython.run_command")
    return 0;
  load_package();
  return package && event == "cpython.run_file" ? run_script(PyTuple_GetItem(arguments, 0)) : forgive_fault();
}

[[gnu::constructor]] void add_hook() { PySys_AddAuditHook(on_event, nullptr); }

}  // namespace
}  // namespace perfcast::python
