#include "instrument/runtime/cuda/devices.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <iterator>

#include "instrument/runtime/adapter.h"
#include "instrument/runtime/arena.h"
#include "instrument/runtime/clock.h"
#include "instrument/runtime/cuda/busy_time.h"
#include "instrument/trace/gpu_features.h"

namespace perfcast::runtime::cuda {
namespace {

using trace::DeviceMeasure;

constexpr int measures = std::size(trace::device_endings);
// The driver renews its figures about this often.
constexpr uint64_t sample_pause_ns = 200 * millisecond;

// As NVIDIA's NVML reference declares them. Its header is no part of every toolkit.
struct NvmlMemory {
  unsigned long long total, free, used;
};
struct NvmlUtilisation {
  unsigned gpu, memory;
};
struct Nvml {
  int (*uuid_of)(unsigned char*, int device);  // the driver's
  int (*handle_of)(const char* uuid, void** handle);
  int (*memory)(void*, NvmlMemory*);
  int (*utilisation)(void*, NvmlUtilisation*);
  int (*millijoules)(void*, unsigned long long*);
};

struct Device {
  BusyTime<remembered_stretches> busy;
  std::atomic<double> values[measures];
  bool was_sought;
  void* handle;
  unsigned long long first_millijoules;
  double samples;
};

std::atomic<Device*> devices[trace::most_devices];
char names[trace::most_devices * measures][32];

std::atomic<double>& value_of(Device& device, DeviceMeasure measure) {
  return device.values[static_cast<int>(measure)];
}

template <typename Function>
bool find_call(Function& function, void* library, const char* name) {
  function = library ? reinterpret_cast<Function>(dlsym(library, name)) : nullptr;
  return function != nullptr;
}

const Nvml* open_nvml() {
  static Nvml nvml;
  void* library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  int (*start)() = nullptr;
  const bool is_open =
      find_call(start, library, "nvmlInit_v2") &&
      find_call(nvml.uuid_of, dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), "cuDeviceGetUuid") &&
      find_call(nvml.handle_of, library, "nvmlDeviceGetHandleByUUID") &&
      find_call(nvml.memory, library, "nvmlDeviceGetMemoryInfo") &&
      find_call(nvml.utilisation, library, "nvmlDeviceGetUtilizationRates") &&
      find_call(nvml.millijoules, library, "nvmlDeviceGetTotalEnergyConsumption") && start() == 0;
  return is_open ? &nvml : nullptr;
}

// NVML numbers devices in another order than CUDA, and ignores CUDA_VISIBLE_DEVICES.
void* handle_of(const Nvml& nvml, int number) {
  unsigned char uuid[16];
  if (nvml.uuid_of(uuid, number) != 0) return nullptr;
  char text[48] = "GPU";
  int length = 3;
  for (int i = 0; i < 16; ++i)
    length += std::snprintf(text + length, sizeof text - length,
                            i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-%02x" : "%02x", uuid[i]);
  void* handle = nullptr;
  return nvml.handle_of(text, &handle) == 0 ? handle : nullptr;
}

void sample(const Nvml& nvml, Device& device) {
  if (NvmlMemory memory{}; nvml.memory(device.handle, &memory) == 0) {
    std::atomic<double>& peak = value_of(device, DeviceMeasure::peak_memory_bytes);
    if (!(peak >= static_cast<double>(memory.used))) peak = static_cast<double>(memory.used);
  }
  if (NvmlUtilisation percent{}; nvml.utilisation(device.handle, &percent) == 0) {
    std::atomic<double>& mean = value_of(device, DeviceMeasure::utilisation);
    const double share = percent.gpu / 100.0;
    mean = ++device.samples == 1 ? share : mean + (share - mean) / device.samples;
  }
  if (unsigned long long total = 0; nvml.millijoules(device.handle, &total) == 0) {
    if (device.first_millijoules == 0) device.first_millijoules = total;
    value_of(device, DeviceMeasure::joules) = 1e-3 * static_cast<double>(total - device.first_millijoules);
  }
}

void read_devices(double* values) {
  for (int i = 0; i < trace::most_devices * measures; ++i) {
    const Device* device = devices[i / measures];
    values[i] = device ? device->values[i % measures].load() : NAN;
  }
}

}  // namespace

void start_devices() {
  for (int i = 0; i < trace::most_devices * measures; ++i)
    std::snprintf(names[i], sizeof names[i], "gpu%d%s", i / measures, trace::device_endings[i % measures]);
  static constexpr Adapter adapter{trace::Kind::system, trace::most_devices * measures,
                                   [](int index) -> const char* { return names[index]; }, read_devices,
                                   [] { std::ranges::fill(devices, nullptr); }};
  add_adapter(&adapter);
}

void add_busy_span(GpuSpan span) {
  if (span.device >= trace::most_devices) return;
  Device* device = devices[span.device];
  if (!device) {
    device = allocate<Device>();
    if (!device) return;
    for (std::atomic<double>& value : device->values) value = NAN;
    devices[span.device] = device;
  }
  device->busy.add(span.start, span.end);
  value_of(*device, DeviceMeasure::busy_seconds) = 1e-9 * static_cast<double>(device->busy.total());
}

void sample_devices() {
  static uint64_t sampled_ns;
  static const Nvml* nvml;
  static bool has_tried;
  if (read_clock() < sampled_ns + sample_pause_ns) return;
  for (int number = 0; number < trace::most_devices; ++number) {
    Device* device = devices[number];
    if (!device) continue;
    sampled_ns = read_clock();
    if (!has_tried) nvml = open_nvml();
    has_tried = true;
    if (nvml && !device->was_sought) device->handle = handle_of(*nvml, number);
    device->was_sought = true;
    if (nvml && device->handle) sample(*nvml, *device);
  }
}

}  // namespace perfcast::runtime::cuda
