// The counters that PAPI names, summed over the process's threads.
#include <dlfcn.h>
#include <papi.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>

#include "instrument/runtime/adapter.h"
#include "instrument/runtime/perf_events.h"
#include "instrument/trace/environment.h"

namespace perfcast::runtime {
namespace {

// In order of worth: the first get the processor's few counter registers.
constexpr const char* default_counters =
    "PAPI_TOT_CYC,PAPI_TOT_INS,perf::CACHE-MISSES,PAPI_BR_MSP,PAPI_FP_OPS,PAPI_DP_OPS,"
    "perf::TASK-CLOCK,perf::PAGE-FAULTS";

// The only component used. Others may allocate or wait when read, and some take seconds to start.
constexpr int cpu_component = 0;
constexpr const char* unused_components =
    "perf_event_uncore,sysdetect,sde,cuda,nvml,rocm,rocm_smi,intel_gpu,rapl,powercap,infiniband,lustre,net";

constexpr int most_counters = 32;

// PAPI pins an event set to the hardware, and the kernel stops it for good where another user has taken the
// registers. PAPI_read then returns the old counts with PAPI_OK: _pe_read drops the error of
// _pe_read_nogroup. In a thread that has inherited the set, not even the kernel reports it. So each set also
// counts its threads' time, which is compared with a clock that nothing can stop.
constexpr const char* witness_event = "perf::TASK-CLOCK";
// The two clocks are switched in and out at slightly different moments.
constexpr double least_witnessed_share = 0.95;
constexpr double witness_slack_ns = 1e6;

struct {
  decltype(&PAPI_library_init) library_init;
  decltype(&PAPI_get_component_info) get_component_info;
  decltype(&PAPI_create_eventset) create_eventset;
  decltype(&PAPI_assign_eventset_component) assign_eventset_component;
  decltype(&PAPI_attach) attach;
  decltype(&PAPI_set_opt) set_opt;
  decltype(&PAPI_add_named_event) add_named_event;
  decltype(&PAPI_remove_named_event) remove_named_event;
  decltype(&PAPI_start) start;
  decltype(&PAPI_stop) stop;
  decltype(&PAPI_read) read;
  decltype(&PAPI_strerror) strerror;
} papi;

struct Counter {
  const char* name;
  int position;  // among the values of an event set; -1 for one that is opened without PAPI
};

bool asked;  // The user named the counters, and so hears of each one that is absent.
Counter counters[most_counters];
int counter_count;
pid_t threads[most_event_descriptors];
int thread_count;
int descriptors[most_event_descriptors];  // without PAPI: a row for each counter, a column for each thread
int event_sets[most_event_descriptors];   // one for each thread
int event_set_count;
int hardware_count;
int free_clocks[most_event_descriptors];  // one for each thread
bool has_witness;                         // It follows the counters in each event set.
bool readable = true;

void explain(const char* subject, const char* reason) {
  if (!asked) return;
  char text[512];
  std::snprintf(text, sizeof text, "%.200s not counted: %s", subject, reason);
  note(text);
}

template <typename Function>
bool load(Function& function, void* library, const char* name) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

// In a namespace of its own, so that a job that loads PAPI later gets a fresh one, and so that the variable
// lands in the environment of another C library than the job's. PAPI reads it from version 7.1 on.
bool load_papi() {
  char file[32];
  std::snprintf(file, sizeof file, "libpapi.so.%d.%d", PAPI_VERSION_MAJOR(PAPI_VERSION),
                PAPI_VERSION_MINOR(PAPI_VERSION));
  void* library = dlmopen(LM_ID_NEWLM, file, RTLD_LAZY);
  decltype(&setenv) set_variable = nullptr;
  return library && load(set_variable, library, "setenv") &&
         set_variable("PAPI_DISABLE_COMPONENTS", unused_components, 0) == 0 &&
         load(papi.library_init, library, "PAPI_library_init") &&
         load(papi.get_component_info, library, "PAPI_get_component_info") &&
         load(papi.create_eventset, library, "PAPI_create_eventset") &&
         load(papi.assign_eventset_component, library, "PAPI_assign_eventset_component") &&
         load(papi.attach, library, "PAPI_attach") && load(papi.set_opt, library, "PAPI_set_opt") &&
         load(papi.add_named_event, library, "PAPI_add_named_event") &&
         load(papi.remove_named_event, library, "PAPI_remove_named_event") &&
         load(papi.start, library, "PAPI_start") && load(papi.stop, library, "PAPI_stop") &&
         load(papi.read, library, "PAPI_read") && load(papi.strerror, library, "PAPI_strerror");
}

// An empty set that will count the thread and all that it starts from now on.
int create_event_set(pid_t thread, int& set) {
  set = PAPI_NULL;
  int status = papi.create_eventset(&set);
  if (status == PAPI_OK) status = papi.assign_eventset_component(set, cpu_component);
  if (status == PAPI_OK && thread != gettid()) status = papi.attach(set, thread);
  PAPI_option_t option{};
  option.inherit = {.eventset = set, .inherit = PAPI_INHERIT_ALL};
  return status == PAPI_OK ? papi.set_opt(PAPI_INHERIT, &option) : status;
}

// PAPI accepts some events that then fail to start, or to be read.
int try_counter(int set, const char* name) {
  int status = papi.add_named_event(set, name);
  if (status != PAPI_OK) return status;
  long long values[most_counters + 1];
  status = papi.start(set);
  if (status == PAPI_OK) status = papi.stop(set, values);
  if (status != PAPI_OK) papi.remove_named_event(set, name);
  return status;
}

// Null once the caller's event set exists, or else why it cannot.
const char* start_library() {
  if (!load_papi()) return "PAPI's library cannot be loaded on this node";
  const int version = papi.library_init(PAPI_VER_CURRENT);
  if (version != PAPI_VER_CURRENT) return papi.strerror(version < 0 ? version : PAPI_EINVAL);
  const PAPI_component_info_t* component = papi.get_component_info(cpu_component);
  if (component && component->disabled) return component->disabled_reason;
  const int status = create_event_set(gettid(), event_sets[0]);
  return status == PAPI_OK ? nullptr : papi.strerror(status);
}

const char* add_kernel_event(const char* name) {
  int* row = &descriptors[static_cast<ptrdiff_t>(counter_count) * thread_count];
  if (!open_kernel_event(name, std::span(threads, thread_count), row)) return std::strerror(errno);
  counters[counter_count++] = {name, -1};
  return nullptr;
}

// Null, or why the counter is refused.
const char* add_counter(const char* name) {
  for (const Counter& counter : std::span(counters, counter_count)) {
    if (std::strcmp(counter.name, name) == 0) return nullptr;
  }
  if (counter_count == std::min(most_counters, most_event_descriptors / thread_count)) {
    return "too many counters for this number of threads";
  }
  if (is_software_event(name)) return add_kernel_event(name);
  static const bool has_hardware = has_hardware_counters();
  if (!has_hardware) return "it is no software event, and this machine gives no hardware counters";
  // PAPI counts nothing on a processor that is newer than its libpfm4.
  static const char* const no_library = start_library();
  if (no_library) return is_generic_event(name) ? add_kernel_event(name) : no_library;
  if (const int status = try_counter(event_sets[0], name); status != PAPI_OK) return papi.strerror(status);
  counters[counter_count++] = {name, hardware_count++};
  return nullptr;
}

int start_event_set(pid_t thread, int& set) {
  if (thread == gettid()) return papi.start(set);
  int status = create_event_set(thread, set);
  for (const Counter& counter : std::span(counters, counter_count)) {
    if (status == PAPI_OK && counter.position >= 0) status = papi.add_named_event(set, counter.name);
  }
  if (status == PAPI_OK && has_witness) status = papi.add_named_event(set, witness_event);
  return status == PAPI_OK ? papi.start(set) : status;
}

// A total that lacked a thread would look right and be wrong, so one failure leaves no event set.
void start_event_sets() {
  has_witness = try_counter(event_sets[0], witness_event) == PAPI_OK;
  for (const pid_t thread : std::span(threads, thread_count)) {
    const int status = start_event_set(thread, event_sets[event_set_count]);
    if (status == PAPI_OK) {
      ++event_set_count;
    } else if (!has_ended(thread)) {
      explain("hardware events", papi.strerror(status));
      event_set_count = 0;
      return;
    }
  }
  has_witness =
      has_witness && open_kernel_event(witness_event, std::span(threads, thread_count), free_clocks);
}

// False once the sums cannot be trusted.
bool sum_event_sets(std::span<long long, most_counters + 1> sums) {
  const double free_ns = has_witness ? read_kernel_event(std::span(free_clocks, thread_count)) : 0;
  for (const int set : std::span(event_sets, event_set_count)) {
    long long values[most_counters + 1] = {};
    if (papi.read(set, values) != PAPI_OK) return false;
    for (int i = 0; i <= hardware_count; ++i) sums[i] += values[i];
  }
  return event_descriptors_count() &&
         static_cast<double>(sums[hardware_count]) + witness_slack_ns >= least_witnessed_share * free_ns;
}

void read_counters(double* totals) {
  readable = readable && event_descriptors_intact();
  std::fill_n(totals, counter_count, NAN);
  if (!readable) return;
  long long sums[most_counters + 1] = {};
  if (event_set_count > 0 && !sum_event_sets(sums)) event_set_count = 0;
  for (ptrdiff_t i = 0; i < counter_count; ++i) {
    if (counters[i].position < 0) {
      totals[i] = read_kernel_event(std::span(&descriptors[i * thread_count], thread_count));
    } else if (event_set_count > 0) {
      totals[i] = static_cast<double>(sums[counters[i].position]);
    }
  }
}

// The counters' names point into `list`.
void start_counters(char* list) {
  thread_count = list_threads(threads);
  char* rest = nullptr;
  for (const char* name = strtok_r(list, ", ", &rest); name; name = strtok_r(nullptr, ", ", &rest)) {
    if (const char* reason = add_counter(name)) explain(name, reason);
  }
  if (hardware_count > 0) start_event_sets();
  if (counter_count == 0) return;
  note_event_descriptors();
  // The child of a fork reports nothing, since its parent's counters include it.
  static Adapter adapter{trace::Kind::counter, 0, [](int index) { return counters[index].name; },
                         read_counters, [] { readable = false; }};
  adapter.size = counter_count;
  add_adapter(&adapter);
}

}  // namespace

void start_papi() {
  const char* list = std::getenv(trace::counters_variable);
  asked = list != nullptr;
  if (asked && std::strcmp(list, "none") == 0) return;
  static char* const kept = strdup(asked ? list : default_counters);
  if (dlsym(RTLD_DEFAULT, "PAPI_library_init") || has_event_descriptors()) {
    explain(list, "the job uses PAPI or perf events itself");
  } else if (kept) {
    start_counters(kept);
  }
  dlerror();  // Our misses are not the program's.
}

}  // namespace perfcast::runtime
