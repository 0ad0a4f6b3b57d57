// slurmstepd starts srun's tasks, so the guard is put before the program of each component. It travels in the
// arguments, which no --export can drop.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "instrument/guard/commands/environment.h"
#include "instrument/guard/invocation.h"

namespace perfcast::guard {

struct SrunContext {
  Scratch& scratch;
  Invocation task;  // with what is the same for all
  // The job's name for a folder to which Slurm would not find the way; else empty.
  std::function<std::string(const std::string& path)> unreal_folder;
  // A file's content as the job sees it.
  std::function<std::string(const std::string& path)> read;
};

// Returns srun's new words. Throws Refusal where Slurm would run or write something for the job.
std::vector<std::string> guard_srun(const std::vector<std::string>& words, Environment& environment,
                                    const SrunContext& context);

bool names_each_task(const std::string& pattern);
// The file that Slurm would open for this task.
std::string expand_file_pattern(const std::string& pattern);

}  // namespace perfcast::guard
