#include "instrument/runtime/cuda/buffers.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "instrument/runtime/clock.h"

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

uint64_t started_ns;
std::atomic<uint64_t> given;
std::atomic<uint64_t> released;
std::atomic<uint64_t> record_ns;  // that the device took for each in the latest buffer; 0 until one is back

// A flush skips a buffer that holds unfinished work. So each gets about as many records as come within the
// allowed lag, at the pace of the host or of the device, whichever is slower: the host may be a thousand
// launches ahead.
size_t records_for_next_buffer() {
  static std::atomic<uint64_t> last_request_ns;
  static std::atomic<size_t> records = fewest_records;
  const uint64_t now_ns = read_clock();
  const uint64_t lasted_ns = now_ns - std::min(last_request_ns.exchange(now_ns), now_ns);
  const size_t before = records;
  const uint64_t device_ns = record_ns;
  const size_t fitting =
      device_ns == 0 ? 0 : before * allowed_lag_ns() / std::max(lasted_ns, before * device_ns);
  return records = std::clamp(std::min(fitting, 2 * before), fewest_records, most_records);
}

}  // namespace

void start_buffers() { started_ns = read_clock(); }

uint64_t allowed_lag_ns() {
  return std::clamp((read_clock() - started_ns) / lag_divisor, shortest_lag_ns, longest_lag_ns);
}

void give_buffer(uint8_t** buffer, size_t* size, size_t* records) {
  *records = records_for_next_buffer();
  *size = std::max(*records * record_bytes, least_buffer_bytes);
  *buffer = static_cast<uint8_t*>(std::malloc(*size));  // aligned to ACTIVITY_RECORD_ALIGNMENT
  if (*buffer) ++given;
}

void release_buffer(uint8_t* buffer, uint64_t records, uint64_t device_ns) {
  if (records > 0) record_ns = device_ns / records + 1;
  if (buffer) ++released;
  std::free(buffer);
}

uint64_t buffers_given() { return given; }
uint64_t buffers_released() { return released; }

}  // namespace perfcast::runtime::cuda
