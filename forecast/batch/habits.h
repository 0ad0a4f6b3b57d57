// What a script's text says of how it would take other limits than its own.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace perfcast::forecast {

struct ScriptHabits {
  bool runs_srun = false;
  bool runs_mpirun = false;
  bool runs_sbatch = false;
  bool counts_its_ranks = false;        // with -n or -np, so that mpirun does not take as many as it finds
  bool has_steps_side_by_side = false;  // of srun
  // These are the words that show it, or empty.
  std::string reads_time_limit;
  std::string counts_on_memory;        // it reads the job's amount, or gives its steps their own
  std::set<std::string> names;         // the words that may be files, other than those after a `>`
  std::set<std::string> tested_files;  // as by `-f`
};

ScriptHabits habits_of(std::string_view text);

}  // namespace perfcast::forecast
