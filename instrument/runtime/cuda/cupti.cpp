// The CUPTI adapter: takes the GPU's activity records and sums them.
//
// It leaves CUPTI_ACTIVITY_KIND_GRAPH_TRACE off, so each kernel and copy in a CUDA graph has its own record.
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
#include "instrument/runtime/cuda/cupti_library.h"
#include "instrument/runtime/cuda/injection.h"
#include "instrument/runtime/cuda/totals.h"

namespace perfcast::runtime::cuda {
namespace {

// Totals lag by about this part of the time since CUDA started, which is the error of a pace read from them.
constexpr uint64_t lag_divisor = 50;
constexpr uint64_t shortest_lag_ns = 5 * millisecond;
constexpr uint64_t longest_lag_ns = 1000 * millisecond;
constexpr size_t fewest_records = 4;
constexpr size_t most_records = 8192;
constexpr size_t record_bytes = 512;  // Twice the largest that is asked for.
constexpr size_t least_buffer_bytes = 32 << 10;

Cupti cupti;
pid_t tracing_process;
uint64_t started_ns;
pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
std::atomic<bool> in_use;  // Until CUPTI asks for a buffer, the driver may still be starting.
std::atomic<bool> exiting;

uint64_t allowed_lag_ns() {
  return std::clamp((read_clock() - started_ns) / lag_divisor, shortest_lag_ns, longest_lag_ns);
}

// A flush skips a buffer that holds unfinished work, as the one in use on a busy GPU always does. So each
// gets about as many records as come within the allowed lag.
size_t records_for_next_buffer() {
  static std::atomic<uint64_t> last_request_ns;
  static std::atomic<size_t> records = fewest_records;
  const uint64_t now_ns = read_clock();
  const uint64_t lasted_ns = now_ns - std::min(last_request_ns.exchange(now_ns), now_ns);
  const size_t before = records;
  const size_t fitting = before * allowed_lag_ns() / std::max<uint64_t>(lasted_ns, 1);
  return records = std::clamp(std::min(fitting, 2 * before), fewest_records, most_records);
}

// Without memory, CUPTI drops records and counts them.
void CUPTIAPI give_buffer(uint8_t** buffer, size_t* size, size_t* records) {
  in_use = true;
  *records = records_for_next_buffer();
  *size = std::max(*records * record_bytes, least_buffer_bytes);
  *buffer = static_cast<uint8_t*>(std::malloc(*size));  // aligned to ACTIVITY_RECORD_ALIGNMENT
}

void read_copy(const CopyRecord& copy) {
  const auto add = [&](CopyDirection direction) { add_copy(direction, copy.bytes, {copy.start, copy.end}); };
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

void read_record(const CUpti_Activity& record) {
  if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || record.kind == CUPTI_ACTIVITY_KIND_KERNEL) {
    const auto& kernel = reinterpret_cast<const KernelRecord&>(record);
    add_launch(kernel.name, volume(kernel.gridX, kernel.gridY, kernel.gridZ),
               volume(kernel.blockX, kernel.blockY, kernel.blockZ), {kernel.start, kernel.end});
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY || record.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
    read_copy(reinterpret_cast<const CopyRecord&>(record));
  }
}

// On CUPTI's thread, or on one that flushes.
void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t* buffer, size_t /*size*/, size_t used) {
  if (tracing_process != getpid()) return;
  pthread_mutex_lock(&adding);
  CUpti_Activity* record = nullptr;
  while (used > 0 && cupti.next_record(buffer, used, &record) == CUPTI_SUCCESS) read_record(*record);
  pthread_mutex_unlock(&adding);
  std::free(buffer);
  static std::atomic<bool> told;
  size_t dropped = 0;
  if (cupti.dropped_records(context, stream, &dropped) == CUPTI_SUCCESS && dropped > 0 &&
      !told.exchange(true))
    note("CUPTI dropped records for lack of memory, so the GPU's counts and times are too low");
}

// A reset takes the device's memory, and with it the times that have not been fetched.
void CUPTIAPI before_reset(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId /*id*/,
                           const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API &&
      static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_ENTER) {
    cupti.flush(0);
  }
}

// cuptiActivityFlushPeriod would bring only buffers that are full.
uint64_t flush_finished(uint64_t /*elapsed_ns*/) {
  pthread_mutex_lock(&flushing);
  if (!exiting && in_use) cupti.flush(0);
  pthread_mutex_unlock(&flushing);
  return allowed_lag_ns();
}

// Ahead of the driver's own end, after which CUPTI must not be called.
void flush_at_exit() {
  if (tracing_process != getpid()) return;
  exiting = true;
  const timespec deadline = from_now(2 * second);
  if (pthread_mutex_timedlock(&flushing, &deadline) != 0) return;
  cupti.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  pthread_mutex_unlock(&flushing);
}

bool succeeded(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return true;
  const char* name = "an unknown error";
  cupti.result_string(result, &name);
  explain_absence("%s (%.100s)",
                  result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED ? "another profiler is attached"
                  : result == CUPTI_ERROR_NOT_INITIALIZED
                      ? "libcupti does not start with this driver, which may be older"
                      : "CUPTI refused",
                  name);
  return false;
}

void start_tracing() {
  // Subscribing is how CUPTI's clients learn of each other.
  CUpti_SubscriberHandle subscriber = nullptr;
  if (!load_cupti(cupti) || !succeeded(cupti.subscribe(&subscriber, before_reset, nullptr))) return;
  tracing_process = getpid();
  started_ns = read_clock();
  if (!start_totals() || !succeeded(cupti.register_callbacks(give_buffer, take_buffer)) ||
      !succeeded(cupti.enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL))) {
    cupti.unsubscribe(subscriber);
    return;
  }
  if (cupti.enable(CUPTI_ACTIVITY_KIND_MEMCPY) != CUPTI_SUCCESS ||
      cupti.enable(CUPTI_ACTIVITY_KIND_MEMCPY2) != CUPTI_SUCCESS) {
    note("CUPTI refused to trace copies, so some or all are missing");
  }
  cupti.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API,
                        CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020);
  std::atexit(flush_at_exit);
  repeat_in_background(flush_finished);
}

}  // namespace
}  // namespace perfcast::runtime::cuda

void perfcast_cuda_starting_v1() {
  using namespace perfcast::runtime;
  static std::atomic<bool> started;
  if (!wanted() || cuda::declined() || started.exchange(true)) return;
  const int saved_errno = errno;
  cuda::adapter_reached();
  start_recording();
  cuda::start_tracing();
  errno = saved_errno;
}
