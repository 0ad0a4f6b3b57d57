#include "workloads/cgc_svm/solver/plan.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "base/error.h"

namespace perfcast::workloads::svm {
namespace {

// A scaled block is still in the core's cache when the SYRK reads it.
constexpr size_t cpu_block_bytes = 1 << 18;
// The work on a block is then far longer than the launches for it.
constexpr size_t gpu_block_bytes = 1 << 27;
// With fewer, a SYRK spends its time in reading and writing its result.
constexpr size_t efficient_block_rows = 256;
// Every column then starts on a line of the cache, and fills whole warps.
constexpr size_t row_multiple = 32;

int fitted_block_rows(size_t bytes, int columns) {
  return static_cast<int>(std::max(efficient_block_rows, bytes / (sizeof(double) * columns)) / row_multiple *
                          row_multiple);
}

int at_most_the_rows(int block_rows, const LanePlan& lane) {
  return static_cast<int>(std::clamp<size_t>(lane.rows, 1, block_rows));
}

std::string megabytes(size_t bytes) { return std::to_string((bytes + 999'999) / 1'000'000) + " MB"; }

void fit_to_gpu(LanePlan& lane, const FactorShape& shape, const PipelineSettings& pipeline, size_t capacity) {
  const size_t budget = capacity / pipeline.streams;
  const size_t row_bytes = sizeof(double) * shape.columns;
  const size_t required = pipeline.placement == Placement::device ? lane.rows * row_bytes : 0;
  const auto needed = [&] { return working_bytes(shape, lane.block_rows) + required; };
  const bool chosen = pipeline.block_rows > 0;
  lane.block_rows = at_most_the_rows(
      chosen ? pipeline.block_rows : fitted_block_rows(gpu_block_bytes, shape.columns), lane);
  while (!chosen && needed() > budget && lane.block_rows >= 2 * static_cast<int>(row_multiple))
    lane.block_rows = static_cast<int>(lane.block_rows / 2 / row_multiple * row_multiple);
  if (needed() > budget) {
    throw base::BadInput("this needs " + megabytes(needed() * pipeline.streams) + " on a GPU that gives " +
                             megabytes(capacity),
                         required > 0 ? "use --factor auto, which keeps the rest on the host"
                                      : "lower --block, --streams or --rank, or raise --device-memory");
  }
  if (pipeline.placement == Placement::host || pipeline.placement == Placement::zero_copy) return;
  const size_t fitting = (budget - working_bytes(shape, lane.block_rows)) / row_bytes;
  lane.resident_rows = fitting >= lane.rows ? lane.rows : fitting / lane.block_rows * lane.block_rows;
}

void deal_evenly(size_t first, size_t rows, size_t count, std::vector<LanePlan>& lanes) {
  for (size_t i = 0; i < count; ++i)
    lanes.push_back({first + rows * i / count, rows * (i + 1) / count - rows * i / count});
}

}  // namespace

size_t working_bytes(const FactorShape& shape, int block_rows) {
  const size_t width = shape.columns + 1;
  return sizeof(double) * (width * width + (width + 1) * block_rows + width) + shape.panel_bytes;
}

std::vector<LanePlan> plan_lanes(const FactorShape& shape, const PipelineSettings& pipeline,
                                 const std::vector<size_t>& capacities) {
  const size_t cpu_rows =
      capacities.empty() ? shape.rows : std::llround(pipeline.cpu_share * static_cast<double>(shape.rows));
  std::vector<LanePlan> lanes;
  deal_evenly(0, cpu_rows, pipeline.threads, lanes);
  const bool chosen = capacities.empty() && pipeline.block_rows > 0;
  for (LanePlan& lane : lanes) {
    lane.block_rows = at_most_the_rows(
        chosen ? pipeline.block_rows : fitted_block_rows(cpu_block_bytes, shape.columns), lane);
    lane.resident_rows = lane.rows;
  }
  deal_evenly(cpu_rows, shape.rows - cpu_rows, capacities.size() * pipeline.streams, lanes);
  for (size_t i = pipeline.threads; i < lanes.size(); ++i) {
    size_t capacity = capacities[(i - pipeline.threads) / pipeline.streams];
    if (pipeline.device_bytes > 0) capacity = std::min(capacity, static_cast<size_t>(pipeline.device_bytes));
    if (lanes[i].rows > 0) fit_to_gpu(lanes[i], shape, pipeline, capacity);
  }
  return lanes;
}

}  // namespace perfcast::workloads::svm
