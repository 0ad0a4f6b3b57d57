// Puts a relay between a job and its output, to read its progress or to write among its lines.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "base/descriptor.h"
#include "base/process.h"
#include "collector/output_relay.h"

namespace perfcast::collector {

struct TapOptions {
  std::optional<ProgressPattern> progress;  // Its trace goes to the job's trace folder.
  bool has_status = false;                  // on standard error

  bool is_wanted() const { return progress || has_status; }
};

// The variables by which C, Fortran and Python write each line at once, though it goes to a pipe.
std::map<std::string, std::string> prompt_output_settings();

class OutputTap {
 public:
  // Makes `command` write to the relay. Throws Error, and leaves the command as it was.
  OutputTap(const TapOptions& options, base::Command& command);

  pid_t relay() const { return relay_; }
  void job_has_started() { job_ends_.clear(); }

  // As StatusLine's. Neither waits, and any thread may call them.
  void keep(const std::string& status) const { request(RelayRequest::keep, status); }
  void say(const std::string& line) const { request(RelayRequest::say, line); }

  // Waits up to that long for what the job has written to be passed on, and its trace completed. Returns
  // whether that is done.
  bool finish(double seconds);
  // The errno by which some of the output was lost, or 0.
  int lost_by() const { return lost_by_; }

 private:
  bool request(RelayRequest kind, const std::string& text) const;

  pid_t relay_ = 0;
  base::Descriptor socket_;
  std::vector<OutputChannel> job_ends_;
  bool is_finishing_ = false;
  int lost_by_ = 0;
};

}  // namespace perfcast::collector
