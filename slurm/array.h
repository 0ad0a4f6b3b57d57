// The tasks of a job array.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfcast::slurm {

struct JobArray {
  std::vector<uint32_t> tasks;  // rising, each once, and at least one
  uint32_t most_at_once = 0;    // 0 for any number
};

// What sbatch --array takes, such as "1,4-10:2%3". Nothing for any other text.
std::optional<JobArray> parse_array(std::string_view text);

// SLURM_ARRAY_TASK_ID and its like, as "NAME=VALUE", for a job that stands in for one task.
std::vector<std::string> task_variables(const JobArray& array, uint32_t task);

}  // namespace perfcast::slurm
