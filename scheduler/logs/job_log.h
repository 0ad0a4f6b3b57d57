// A site's ended jobs, read from SWF or from any form of sacct's output.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "scheduler/job.h"

namespace perfcast::scheduler {

// The rows that could not be used for one reason.
struct Skipped {
  std::string reason;
  size_t rows = 0;
  size_t first_line = 0;
};

struct JobLog {
  std::string source;     // the file's name, for messages
  std::vector<Job> jobs;  // by submission, then id; may be empty
  std::vector<Skipped> skipped;
  int64_t max_procs = 0;  // from an SWF header; else 0
  bool tres_cut = false;  // fixed-width output has cut AllocTRES short, so GPUs may be missing

  void skip(std::string_view reason, size_t line);
  size_t skipped_rows() const;
  // Skips the jobs for which `reason` gives one.
  void skip_jobs(const std::function<const char*(const Job&)>& reason);
  // Throws BadInput, with the reasons for skipping, if no job is left.
  void require_jobs() const;
};

// What to give `sacct --format` to get every column that the readers use.
constexpr std::string_view sacct_columns =
    "JobID,User,Partition,QOS,Submit,Eligible,Start,End,Elapsed,Timelimit,NCPUS,NNodes,AllocTRES,State,"
    "JobName";
// The advice to write a log with them.
std::string sacct_advice();

// Reads a plain or compressed file, or standard input for "-". Throws BadInput.
JobLog read_job_log(const std::string& path);

// The same for what sacct has just printed, with its header.
JobLog parse_job_log(std::string_view text, const std::string& source);

}  // namespace perfcast::scheduler
