// The process that stands between a job and its output: it passes the bytes on, and reads progress in them.
//
// It is a process and not a thread so that it can outlive Perfcast, which may be killed, and which does not
// wait for a child that the job leaves behind. No signal but SIGKILL ends it; it exits when the last writer
// has gone.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "collector/output/channel.h"
#include "collector/output/progress_pattern.h"

namespace perfcast::collector {

// The relay sends a 0 when it is ready.
//
// The first byte of a message on the relay's socket. It answers `finish` with the errno by which output was
// lost, or 0, once all that the job has written so far is passed on and the trace is complete.
// On `restart` it takes what follows for the progress of another program, in a new trace.
enum class RelayRequest : char { keep, say, restart, finish };

struct RelayPlan {
  std::vector<OutputChannel> channels;
  bool has_status = false;  // in the last channel
  std::optional<ProgressPattern> progress;
  std::filesystem::path trace_folder;
  base::Descriptor socket;
  base::Descriptor copy;  // gets the output too, as far as it has room
};

// For the child of a fork.
[[noreturn]] void relay_output(RelayPlan plan);

}  // namespace perfcast::collector
