#include "instrument/runtime/cuda/totals.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <iterator>

#include "instrument/runtime/adapter.h"
#include "instrument/runtime/arena.h"
#include "instrument/runtime/cuda/busy_time.h"
#include "instrument/runtime/cuda/devices.h"
#include "instrument/trace/feature_names.h"
#include "instrument/trace/format.h"
#include "instrument/trace/gpu_features.h"
#include "instrument/trace/system_features.h"

namespace perfcast::runtime::cuda {
namespace {

using trace::Quantity;

constexpr auto relaxed = std::memory_order_relaxed;

// A large training job has a few hundred. Any more are summed under one name.
constexpr int most_kernels = 1000;
constexpr const char* further_kernels = "(other kernels)";
constexpr size_t buckets = 2048;

constexpr const char* direction_names[] = {"host_to_device", "device_to_host", "within_device",
                                           "between_devices", "host_to_host"};
constexpr int directions = std::size(direction_names);

// A row is a kernel or a direction, which has no sizes.
enum TotalsColumn { count, nanoseconds, amount, grid, block, columns };
using Endings = const char* const[columns];
constexpr Endings kernel_endings = {ending_of(Quantity::launches), ending_of(Quantity::seconds),
                                    ending_of(Quantity::threads), ending_of(Quantity::grid),
                                    ending_of(Quantity::block)};
constexpr Endings copy_endings = {ending_of(Quantity::copies), ending_of(Quantity::seconds),
                                  ending_of(Quantity::bytes), "", ""};

struct TotalsRow {
  const char* names[columns];
  std::atomic<uint64_t> values[columns];
  const char* symbol;
  bool communicates;
  TotalsRow* same_bucket;
};
constexpr int most_rows = directions + 1 + most_kernels;

struct GpuTotals {
  TotalsRow rows[most_rows];  // the directions, the further kernels, then each kernel
  std::atomic<int> row_count;
  TotalsRow* by_hash[buckets];
  BusyTime<remembered_stretches> busy[2];  // computing, and communicating
  std::atomic<uint64_t> busy_ns[2];
};
GpuTotals* totals;

const char* joined(const char* first, const char* second, const char* third) {
  char* text = allocate<char>(std::strlen(first) + std::strlen(second) + std::strlen(third) + 1);
  if (text) stpcpy(stpcpy(stpcpy(text, first), second), third);
  return text;
}

TotalsRow* add_row(const char* prefix, const char* name, const Endings& endings) {
  if (totals->row_count == most_rows) return nullptr;
  TotalsRow& row = totals->rows[totals->row_count];
  row.symbol = joined("", name, "");
  row.communicates = std::strstr(name, "ncclKernel") || std::strstr(name, "ncclDevKernel");
  for (int i = 0; i < columns; ++i) row.names[i] = joined(prefix, name, endings[i]);
  if (!row.symbol || std::ranges::count(row.names, nullptr) > 0) return nullptr;
  ++totals->row_count;
  return &row;
}

// By its text: a name's address may be used again once its module is unloaded.
TotalsRow& kernel_row(const char* name) {
  TotalsRow*& bucket = totals->by_hash[trace::checksum(name, std::strlen(name)) % buckets];
  for (TotalsRow* row = bucket; row; row = row->same_bucket) {
    if (std::strcmp(row->symbol, name) == 0) return *row;
  }
  TotalsRow* row = add_row("", name, kernel_endings);
  if (!row) return totals->rows[directions];
  row->same_bucket = bucket;
  bucket = row;
  return *row;
}

void add_to(TotalsRow& row, uint64_t added, GpuSpan span) {
  if (span.start != 0 && span.end > span.start) {
    row.values[nanoseconds].fetch_add(span.end - span.start, relaxed);
    const int work = row.communicates ? 1 : 0;
    totals->busy[work].add(span.start, span.end);
    totals->busy_ns[work].store(totals->busy[work].total(), relaxed);
    if (!row.communicates) add_busy_span(span);
  }
  row.values[amount].fetch_add(added, relaxed);
  row.values[count].fetch_add(1, relaxed);
}

void raise_to(std::atomic<uint64_t>& size, uint64_t seen) {
  if (seen > size.load(relaxed)) size.store(seen, relaxed);
}

// Zero is absent: a row that was never used, a direction's sizes, or time that the GPU did not give.
double total_of(const std::atomic<uint64_t>& value, double unit) {
  const uint64_t whole = value.load(relaxed);
  return whole == 0 ? NAN : static_cast<double>(whole) * unit;
}

void read_rows(double* values) {
  const int used = totals->row_count;
  for (int i = 0; i < most_rows * columns; ++i) {
    values[i] = i / columns < used ? total_of(totals->rows[i / columns].values[i % columns],
                                              i % columns == nanoseconds ? 1e-9 : 1)
                                   : NAN;
  }
}

// A forked child cannot use its parent's CUDA.
void forget() {
  totals->row_count = 0;
  totals->busy_ns[0] = totals->busy_ns[1] = 0;
}

constexpr Adapter row_adapter = {trace::Kind::gpu, most_rows* columns,
                                 [](int i) { return totals->rows[i / columns].names[i % columns]; },
                                 read_rows, forget};
constexpr Adapter busy_adapter = {
    trace::Kind::system, 2,
    [](int i) { return i == 0 ? trace::gpu_seconds : trace::gpu_communication_seconds; },
    [](double* values) {
      for (const int i : {0, 1}) values[i] = total_of(totals->busy_ns[i], 1e-9);
    },
    nullptr};

}  // namespace

bool start_totals() {
  totals = allocate<GpuTotals>();
  if (!totals) return false;
  for (const char* direction : direction_names) {
    if (!add_row(trace::copy_prefix, direction, copy_endings)) return false;
  }
  if (!add_row("", further_kernels, kernel_endings)) return false;
  add_adapter(&row_adapter);
  add_adapter(&busy_adapter);
  start_devices();
  return true;
}

void add_launch(const char* name, uint64_t blocks, uint64_t threads_in_a_block, GpuSpan span) {
  TotalsRow& row = name ? kernel_row(name) : totals->rows[directions];
  raise_to(row.values[grid], blocks);
  raise_to(row.values[block], threads_in_a_block);
  add_to(row, blocks * threads_in_a_block, span);
}

void add_copy(CopyDirection direction, uint64_t bytes, GpuSpan span) {
  add_to(totals->rows[static_cast<int>(direction)], bytes, span);
}

}  // namespace perfcast::runtime::cuda
