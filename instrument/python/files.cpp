#include "instrument/python/files.h"

#include <cstdlib>

#include "instrument/trace/interpreter.h"

namespace perfcast::python {

File* make_file(PyObject* strings, uint64_t fingerprint, PyObject* sites, PyObject* nodes) {
  const auto site_count = static_cast<uint32_t>(PyList_Size(sites));
  const auto node_count = static_cast<uint32_t>(PyList_Size(nodes));
  auto* file = static_cast<File*>(
      std::calloc(1, sizeof(File) + site_count * sizeof(trace::Site) + node_count * sizeof(trace::Node)));
  if (!file) return PyErr_NoMemory(), nullptr;
  auto* own_sites = reinterpret_cast<trace::Site*>(file + 1);
  auto* own_nodes = reinterpret_cast<trace::Node*>(own_sites + site_count);
  bool is_whole = true;
  for (uint32_t i = 0; is_whole && i < site_count; ++i) {
    trace::Site& site = own_sites[i];
    is_whole =
        PyArg_ParseTuple(PyList_GetItem(sites, i), "IIBB", &site.name, &site.line, &site.kind, &site.role);
  }
  for (uint32_t i = 0; is_whole && i < node_count; ++i)
    is_whole = PyArg_ParseTuple(PyList_GetItem(nodes, i), "II", &own_nodes[i].name, &own_nodes[i].line);
  if (!is_whole) return std::free(file), nullptr;
  const char* text = PyBytes_AsString(shared(strings));
  const auto bytes = static_cast<uint32_t>(PyBytes_Size(strings));
  file->module = {nullptr, own_sites, text, fingerprint, site_count, bytes};
  file->places = {own_nodes, text, node_count, bytes, 0};
  return file;
}

void attach(File& file) {
  perfcast_register_script(&file.module);
  perfcast_register_places_v1(&file.places);
  file.slots = perfcast_attach_v1(&file.module);
}

}  // namespace perfcast::python
