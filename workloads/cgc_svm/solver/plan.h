// Shares a rank's rows among lanes, which are CPU threads and GPU streams, within each GPU's memory.
#pragma once

#include <cstddef>
#include <vector>

namespace perfcast::workloads::svm {

// Where a GPU's rows of the factor lie.
enum class Placement {
  automatic,  // on the GPU as far as they fit, and the rest as `host`
  device,
  host,       // in page-locked memory; one stream copies a block while another computes
  zero_copy,  // in page-locked memory, which kernels read in place
};

struct PipelineSettings {
  int threads = 1;
  int streams = 2;       // on each GPU: one copies while the other computes
  int block_rows = 0;    // 0 fits them to the device. Beside GPUs, the CPU's are always fitted
  double cpu_share = 0;  // of the rows, where there are GPUs
  Placement placement = Placement::automatic;
  double device_bytes = 0;  // a cap on each GPU's memory, or 0
};

struct FactorShape {
  size_t rows = 0;
  int columns = 0;         // at most
  size_t panel_bytes = 0;  // that a lane is sent, at most, to make columns from
};

struct LanePlan {
  size_t first_row = 0;
  size_t rows = 0;
  int block_rows = 0;
  size_t resident_rows = 0;  // the first ones, which stay in the device's own memory: whole blocks, or all
};

// What a lane allocates besides its rows.
size_t working_bytes(const FactorShape& shape, int block_rows);

// A lane for each thread, then for each stream of each GPU. `capacities` has each GPU's bytes.
// Throws BadInput if the pipeline cannot fit.
std::vector<LanePlan> plan_lanes(const FactorShape& shape, const PipelineSettings& pipeline,
                                 const std::vector<size_t>& capacities);

}  // namespace perfcast::workloads::svm
