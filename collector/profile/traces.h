// The traces in a run's folder.
#pragma once

#include <filesystem>
#include <vector>

#include "instrument/trace/reader.h"

namespace perfcast::collector {

// The trace of the job's output (progress_trace.h) has this rank in its file's name. So it comes first, and
// is in every sample.
inline constexpr int no_rank = -1;

// Every process's trace, by rank and then by name.
std::vector<std::filesystem::path> trace_files(const std::filesystem::path& folder);

// A rank may fork, and a script may run any number of programs before its main one. The sample has so many
// of the first processes, of the latest, and of the longest.
inline constexpr size_t sample_group = 16;

// Of the first few ranks' processes: the first, the latest and the longest, in the same order. They are what
// a probe reads and the store keeps whole, so that neither grows with the size of the job.
std::vector<std::filesystem::path> sample_trace_files(const std::filesystem::path& folder,
                                                      size_t group = sample_group);

// A job's progress in time, as its sample of traces shows it.
struct Timeline {
  double launched = 0;  // seconds since 1970
  std::vector<trace::Trace> traces;
};

// Leaves out a trace that cannot be read: the run's notes say so, and under a probe it is still being
// written.
void add_trace(Timeline& timeline, std::string_view bytes);

}  // namespace perfcast::collector
