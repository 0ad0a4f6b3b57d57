#include "instrument/python/native.h"

#include <bit>

#include "instrument/python/visit.h"
#include "instrument/trace/interpreter.h"

namespace perfcast::python {
namespace {

struct Note {
  const File* file;
  uint32_t site;
};

// A function of C with its data at hand, which is the quickest thing that Python can call.
template <typename Data>
struct Bound {
  PyObject base;
  Data data;
};

constexpr int bound_bytes = 128;
PyTypeObject* bound_type;

template <typename Data>
Data& data_in(PyObject* self) {
  return reinterpret_cast<Bound<Data>*>(self)->data;
}

template <typename Data>
PyObject* bind(const Data& data) {
  static_assert(sizeof(Bound<Data>) <= bound_bytes);
  PyObject* self = PyType_GenericAlloc(bound_type, 0);
  if (self) data_in<Data>(self) = data;
  return self;
}

File* file_in(PyObject* self) { return data_in<File*>(self); }

PyObject* add_file(PyObject* /*module*/, PyObject* arguments) {
  PyObject* strings = nullptr;
  unsigned long long fingerprint = 0;
  PyObject* sites = nullptr;
  PyObject* nodes = nullptr;
  if (!PyArg_ParseTuple(arguments, "SKO!O!", &strings, &fingerprint, &PyList_Type, &sites, &PyList_Type,
                        &nodes))
    return nullptr;
  File* file = make_file(strings, fingerprint, sites, nodes);
  return file ? bind(file) : nullptr;
}

PyObject* attach_file(PyObject* /*module*/, PyObject* file) {
  attach(*file_in(file));
  return shared(Py_None);
}

PyObject* add_spot(PyObject* /*module*/, PyObject* arguments) {
  static PyMethodDef begin{
      "begin", [](PyObject* self, PyObject* iterable) { return begin_visit(data_in<Spot>(self), iterable); },
      METH_O, nullptr};
  static PyMethodDef step{"step", [](PyObject* self, PyObject*) { return step_visit(data_in<Spot>(self)); },
                          METH_NOARGS, nullptr};
  Spot spot{.skip = {.first_check = 1}};
  PyObject* file = nullptr;
  if (!PyArg_ParseTuple(arguments, "OOIIIKB", &file, &spot.helper, &spot.site, &spot.node, &spot.waiting_node,
                        &spot.skip.key, &spot.form))
    return nullptr;
  spot.file = file_in(file);
  Py_INCREF(spot.helper);
  PyObject* self = bind(spot);  // The runtime keeps its address.
  return self ? Py_BuildValue("NN", PyCFunction_NewEx(&begin, self, nullptr),
                              PyCFunction_NewEx(&step, self, nullptr))
              : nullptr;
}

PyObject* pass_value(PyObject* self, PyObject* value) {
  note_value(*data_in<Note>(self).file, data_in<Note>(self).site, value);
  return shared(value);
}

// The slot is a value's, so that it shows from the first time on.
PyObject* count_passing(PyObject* self, PyObject* value) {
  const auto& [file, site] = data_in<Note>(self);
  const double count = file->slots ? std::bit_cast<double>(file->slots[site]) : 0;
  if (file->slots) file->slots[site] = std::bit_cast<uint64_t>(count > 0 ? count + 1 : 1.0);
  return shared(value);
}

PyObject* pass_dividend(PyObject* self, PyObject* value) {
  note_dividend(data_in<Remainder>(self), value, loop_clock());
  return shared(value);
}

template <double Remainder::* part>
PyObject* pass_part(PyObject* self, PyObject* value) {
  note_part(data_in<Remainder>(self), part, value, loop_clock());
  return shared(value);
}

template <PyCFunction call>
PyObject* function_of(PyObject* self) {
  static PyMethodDef method{"note", call, METH_O, nullptr};
  return self ? PyCFunction_NewEx(&method, self, nullptr) : nullptr;
}

template <PyCFunction call>
PyObject* add_note(PyObject* /*module*/, PyObject* arguments) {
  PyObject* file = nullptr;
  uint32_t site = 0;
  if (!PyArg_ParseTuple(arguments, "OI", &file, &site)) return nullptr;
  return function_of<call>(Reference(bind(Note{file_in(file), site})).get());
}

PyObject* add_remainder(PyObject* /*module*/, PyObject* arguments) {
  PyObject* file = nullptr;
  uint32_t site = 0;
  if (!PyArg_ParseTuple(arguments, "OI", &file, &site)) return nullptr;
  PyObject* self = bind(Remainder{file_in(file), site});  // Other tests keep its address.
  return Py_BuildValue("NNN", function_of<pass_dividend>(self),
                       function_of<pass_part<&Remainder::divisor>>(self),
                       function_of<pass_part<&Remainder::sought>>(self));
}

PyObject* add_outline(PyObject* /*module*/, PyObject* bytes) {
  const char* text = PyBytes_AsString(bytes);
  if (text) perfcast_register_outline_v1(text);
  return text ? shared(Py_None) : nullptr;
}

PyObject* fall_asleep(PyObject* /*module*/, PyObject* wake) {
  set_waker(wake);
  return shared(Py_None);
}

PyObject* wake_up(PyObject* /*module*/, PyObject* /*unused*/) {
  perfcast_register_script(nullptr);
  set_waker(nullptr);
  return shared(Py_None);
}

PyObject* set_rank(PyObject* /*module*/, PyObject* arguments) {
  int rank = 0;
  int ranks = 0;
  if (!PyArg_ParseTuple(arguments, "ii", &rank, &ranks)) return nullptr;
  perfcast_set_rank(rank, ranks);
  return shared(Py_None);
}

PyObject* may_skip(PyObject* /*module*/, PyObject* /*unused*/) {
  return PyBool_FromLong(perfcast_may_skip());
}

PyObject* store_locals(PyObject* /*module*/, PyObject* frame) {
  if (PyFrame_LocalsToFast) PyFrame_LocalsToFast(reinterpret_cast<PyFrameObject*>(frame), 0);
  return shared(Py_None);
}

}  // namespace

PyObject* make_native_module() {
  static PyMethodDef functions[] = {{"add_file", add_file, METH_VARARGS, nullptr},
                                    {"attach", attach_file, METH_O, nullptr},
                                    {"add_spot", add_spot, METH_VARARGS, nullptr},
                                    {"add_note", add_note<pass_value>, METH_VARARGS, nullptr},
                                    {"add_count", add_note<count_passing>, METH_VARARGS, nullptr},
                                    {"add_remainder", add_remainder, METH_VARARGS, nullptr},
                                    {"add_outline", add_outline, METH_O, nullptr},
                                    {"fall_asleep", fall_asleep, METH_O, nullptr},
                                    {"wake_up", wake_up, METH_NOARGS, nullptr},
                                    {"set_rank", set_rank, METH_VARARGS, nullptr},
                                    {"may_skip", may_skip, METH_NOARGS, nullptr},
                                    {"store_locals", store_locals, METH_O, nullptr},
                                    {}};
  static PyType_Slot no_slots[] = {{}};
  static PyType_Spec spec{"_perfcast.Bound", bound_bytes, 0, Py_TPFLAGS_DEFAULT, no_slots};
  bound_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  PyObject* module = bound_type && prepare_visits() ? PyModule_New("_perfcast.native") : nullptr;
  return module && PyModule_AddFunctions(module, functions) == 0 ? module : nullptr;
}

}  // namespace perfcast::python
