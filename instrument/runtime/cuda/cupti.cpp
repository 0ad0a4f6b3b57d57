// The CUPTI adapter: takes the GPU's activity records and sums them.
#include <cupti_runtime_cbid.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "instrument/runtime/adapter.h"
#include "instrument/runtime/clock.h"
#include "instrument/runtime/cuda/absence.h"
#include "instrument/runtime/cuda/buffers.h"
#include "instrument/runtime/cuda/cupti_library.h"
#include "instrument/runtime/cuda/devices.h"
#include "instrument/runtime/cuda/injection.h"
#include "instrument/runtime/cuda/other_client.h"
#include "instrument/runtime/cuda/totals.h"
#include "instrument/runtime/skip/visits.h"
#include "instrument/trace/gpu_features.h"

namespace perfcast::runtime::cuda {
namespace {

// With the last, a graph has one record. Tracing each of its nodes would undo what the graph saves.
constexpr CUpti_ActivityKind traced_kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                               CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                               CUPTI_ACTIVITY_KIND_GRAPH_TRACE};
constexpr const char* whole_graphs = "(graphs)";
// A probe waits no longer for a device that finishes nothing, as it may be waiting for the host.
constexpr uint64_t longest_stall_ns = 10 * second;

Cupti cupti;
std::atomic<pid_t> tracing_process;
std::atomic<CUpti_SubscriberHandle> subscriber;
pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
std::atomic<bool> has_stopped;
std::atomic<bool> job_subscribes;
std::atomic<bool> job_traces;

GpuSpan read_copy(const CopyRecord& copy) {
  const GpuSpan span{copy.start, copy.end, copy.deviceId};
  const auto add = [&](CopyDirection direction) { return add_copy(direction, copy.bytes, span), span; };
  switch (copy.copyKind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return add(CopyDirection::to_device);
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return add(CopyDirection::to_host);
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return add(CopyDirection::on_host);
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
      return add(CopyDirection::between_devices);
    default:
      return add(CopyDirection::on_device);
  }
}

uint64_t volume(int32_t x, int32_t y, int32_t z) { return static_cast<uint64_t>(x) * y * z; }

GpuSpan read_record(const CUpti_Activity& record) {
  GpuSpan span{};
  if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || record.kind == CUPTI_ACTIVITY_KIND_KERNEL) {
    const auto& kernel = reinterpret_cast<const KernelRecord&>(record);
    span = {kernel.start, kernel.end, kernel.deviceId};
    add_launch(kernel.name, volume(kernel.gridX, kernel.gridY, kernel.gridZ),
               volume(kernel.blockX, kernel.blockY, kernel.blockZ), span);
  } else if (record.kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) {
    const auto& graph = reinterpret_cast<const CUpti_ActivityGraphTrace&>(record);
    span = {graph.start, graph.end, graph.deviceId};
    add_launch(whole_graphs, 0, 0, span);
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY || record.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
    span = read_copy(reinterpret_cast<const CopyRecord&>(record));
  }
  return span;
}

void note_loss(const char* sentence) {
  static std::atomic<bool> told;
  if (!told.exchange(true)) note(sentence);
}

void note_dropped(CUcontext context, uint32_t stream) {
  size_t dropped = 0;
  if (cupti.dropped_records(context, stream, &dropped) == CUPTI_SUCCESS && dropped > 0)
    note_loss("CUPTI dropped records for lack of memory, so the GPU's counts and times are too low");
}

// On CUPTI's thread, or on one that flushes.
void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t* buffer, size_t /*size*/, size_t used) {
  if (tracing_process != getpid()) return;
  GpuSpan all{UINT64_MAX, 0, 0};
  uint64_t timed = 0;
  pthread_mutex_lock(&adding);
  CUptiResult result = CUPTI_SUCCESS;
  for (CUpti_Activity* record = nullptr; used > 0;) {
    result = cupti.next_record(buffer, used, &record);
    if (result != CUPTI_SUCCESS) break;
    const GpuSpan span = read_record(*record);
    if (span.start == 0 || span.end < span.start) continue;
    all = {std::min(all.start, span.start), std::max(all.end, span.end), 0};
    ++timed;
  }
  pthread_mutex_unlock(&adding);
  if (used > 0 && result != CUPTI_ERROR_MAX_LIMIT_REACHED)
    note_loss("some records were unfinished, so the GPU's counts and times are too low");
  release_buffer(buffer, timed, all.end - all.start);
  note_dropped(context, stream);
}

// A reset takes the device's memory, and with it the times that have not been fetched.
void CUPTIAPI before_reset(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId /*id*/,
                           const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API &&
      static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_ENTER) {
    cupti.flush(0);
  }
}

// cuptiActivityFlushPeriod would bring only buffers that are full. Until CUPTI asks for a buffer, the driver
// may still be starting.
void flush_finished() {
  pthread_mutex_lock(&flushing);
  if (!has_stopped && buffers_given() > 0) cupti.flush(0);
  pthread_mutex_unlock(&flushing);
}

uint64_t keep_fresh(uint64_t /*elapsed_ns*/) {
  flush_finished();
  pthread_mutex_lock(&flushing);  // Exit waits for this too.
  if (!has_stopped) sample_devices();
  pthread_mutex_unlock(&flushing);
  return allowed_lag_ns();
}

// It makes no call of CUDA's, which would break the capture of a graph.
void await_launched_work() {
  static std::atomic<bool> has_stalled;
  if (tracing_process != getpid()) return;
  const uint64_t given = buffers_given();
  uint64_t advanced_ns = read_clock();
  for (uint64_t released = buffers_released(); released < given && !has_stopped && !has_stalled;) {
    flush_finished();
    if (buffers_released() > released) {
      released = buffers_released();
      advanced_ns = read_clock();
    } else if (read_clock() > advanced_ns + longest_stall_ns) {
      if (!has_stalled.exchange(true)) note(trace::gpu_stall_note);
    } else {
      usleep(200);
    }
  }
}

// Returns whether this call has stopped it. At exit that is ahead of the driver's own end, after which CUPTI
// must not be called.
bool stop_tracing() {
  if (tracing_process != getpid() || has_stopped.exchange(true)) return false;
  const timespec deadline = from_now(2 * second);
  if (pthread_mutex_timedlock(&flushing, &deadline) != 0) return true;
  // Another thread's launch would take one more of our buffers, which the job's profiler would get.
  for (const CUpti_ActivityKind kind : traced_kinds) {
    if (job_traces) cupti.disable(kind);
  }
  cupti.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  pthread_mutex_unlock(&flushing);
  note_dropped(nullptr, 0);
  if (buffers_released() < buffers_given())
    note_loss("records were lost, as when a context is destroyed, so the GPU's counts and times are too low");
  return true;
}

// Subscribing is how CUPTI's clients learn of each other, and shows whether this one suits the driver.
CUptiResult subscribe() {
  CUpti_SubscriberHandle handle = nullptr;
  if (job_subscribes) return CUPTI_SUCCESS;
  const CUptiResult result = cupti.subscribe(&handle, before_reset, nullptr);
  if (result != CUPTI_SUCCESS) return result;
  subscriber = handle;
  cupti.enable_callback(1, handle, CUPTI_CB_DOMAIN_RUNTIME_API,
                        CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020);
  return result;
}

void unsubscribe() {
  if (CUpti_SubscriberHandle handle = subscriber.exchange(nullptr)) cupti.unsubscribe(handle);
}

void start_tracing() {
  if (job_traces) return explain_absence("the job profiles itself with CUPTI, as torch.profiler does");
  if (!load_cupti(cupti, subscribe)) return;
  tracing_process = getpid();
  start_buffers();
  CUptiResult result =
      start_totals() ? cupti.register_callbacks(give_buffer, take_buffer) : CUPTI_ERROR_OUT_OF_MEMORY;
  if (result == CUPTI_SUCCESS) result = cupti.enable(traced_kinds[0]);
  if (result != CUPTI_SUCCESS) {
    has_stopped = true;
    unsubscribe();
    return explain_absence("CUPTI refused (%.100s)", name_of(cupti, result));
  }
  for (const CUpti_ActivityKind kind : traced_kinds) {
    // Before CUDA 11.7 a graph's nodes are traced one by one.
    if (kind != traced_kinds[0] && cupti.enable(kind) != CUPTI_SUCCESS &&
        kind != CUPTI_ACTIVITY_KIND_GRAPH_TRACE)
      note("CUPTI refused to trace copies, so some or all are missing");
  }
  std::atexit([] { stop_tracing(); });
  await_at_checks(await_launched_work);
  repeat_in_background(keep_fresh);
}

}  // namespace

void give_up_subscription() {
  job_subscribes = true;
  if (tracing_process == getpid()) unsubscribe();
}

void give_up_tracing() {
  job_traces = true;
  if (!stop_tracing()) return;
  unsubscribe();
  note("GPU activity is recorded only up to the start of the job's own profiler, such as torch.profiler");
}

}  // namespace perfcast::runtime::cuda

void perfcast_cuda_starting_v1() {
  using namespace perfcast::runtime;
  static std::atomic<bool> started;
  if (!wanted() || cuda::declined() || started.exchange(true)) return;
  const int saved_errno = errno;
  cuda::adapter_reached();
  start_recording_without_counters();
  cuda::start_tracing();
  errno = saved_errno;
}
