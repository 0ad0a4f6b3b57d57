// Puts a relay between a job and its output, to read its progress or to write among its lines.
#pragma once

#include <cerrno>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/descriptor.h"
#include "base/process.h"
#include "collector/output/relay.h"
#include "collector/output/side_process.h"

namespace perfcast::collector {

class OutputTap;

struct TapOptions {
  std::optional<ProgressPattern> progress;  // Its trace goes to the job's trace folder.
  // Speaks on standard error, through keep() and say(), of the job with that trace folder. It runs in a
  // SideProcess until the job ends.
  std::function<void(const std::filesystem::path&, const OutputTap&)> reporter;

  bool is_wanted() const { return progress || reporter; }
};

// The variables by which C, Fortran and Python write each line at once, though it goes to a pipe. Unless a
// pattern is given, C does so only where the pipe is Perfcast's or a launcher's.
std::map<std::string, std::string> prompt_output_settings(bool has_pattern);

class OutputTap {
 public:
  // Makes `command`, which must have a trace folder, write to the relay. Throws Error, and leaves the command
  // as it was.
  OutputTap(const TapOptions& options, base::Command& command);

  pid_t relay() const { return relay_; }
  // For a reporter where no pattern is given: a pipe with a copy of what is relayed. Else -1.
  int copy() const { return copy_.get(); }
  void job_has_started();
  void dismiss_reporter() { reporter_.reset(); }

  // As StatusLine's. Neither waits.
  void keep(const std::string& status) const { request(RelayRequest::keep, status); }
  void say(const std::string& line) const { request(RelayRequest::say, line); }
  void restart_progress() const { request(RelayRequest::restart, ""); }

  // Waits up to that long for what the job has written to be passed on, and its trace completed. Returns
  // whether that is done.
  bool finish(double seconds);
  // Some of the output was lost, and the job has not met the error: by which errno, or 0; or as its reader
  // had gone.
  int lost_by() const { return has_lost_reader() ? 0 : lost_by_; }
  bool has_lost_reader() const { return lost_by_ == EPIPE; }

 private:
  bool request(RelayRequest kind, const std::string& text) const;

  pid_t relay_ = 0;
  std::function<void()> report_;
  std::optional<SideProcess> reporter_;
  base::Descriptor socket_;
  base::Descriptor copy_;
  std::vector<OutputChannel> job_ends_;
  bool is_finishing_ = false;
  int lost_by_ = 0;
};

}  // namespace perfcast::collector
