// What a run measured, brought together across its ranks.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "instrument/trace/feature_names.h"
#include "instrument/trace/kind.h"

namespace perfcast::collector {

// A rank's wall time, and its parts, between the start of its trace and the end. Starting and ending
// MPI counts as neither part.
inline constexpr const char* wall_seconds = "wall_seconds";
inline constexpr const char* compute_seconds = "compute_seconds";
inline constexpr const char* mpi_seconds = "mpi_seconds";

inline constexpr const char* out_of_memory_note =
    "a process was killed for lack of memory, so the job needs more than it held";

struct Feature {
  std::string name;
  trace::Kind kind = trace::Kind::value;
  std::string file;  // empty unless it is a value, a loop or a branch
  unsigned line = 0;
  double min = 0;  // A rank that never reached a loop, a branch or an MPI call counts as 0.
  double max = 0;
  double sum = 0;

  // For one of MPI or the GPU, a place's time, or a part of a loop.
  trace::FeatureName meaning() const { return trace::split_name(name); }
};

struct Profile {
  int ranks = 0;  // 0 for an imported run
  std::vector<Feature> features;
  std::vector<std::string> notes;  // why something is missing
  double last_seen = 0;            // the latest snapshot, in seconds since 1970; not stored
};

// Reads the traces one at a time. One that cannot be read becomes a note. `usage` stands in for the
// ranks' own `system` features in a job without MPI, as it also covers the processes that left no trace.
Profile read_profile(const std::filesystem::path& folder, const std::map<std::string, double>& usage,
                     bool exited);

struct MpiCall {
  double calls = 0;
  std::optional<double> bytes;  // absent with an MPI whose types Perfcast cannot read
  double seconds = 0;
};

// "seconds" or "bytes", by the feature's name, or else empty.
std::string_view unit_of(std::string_view feature);

// By function, summed over ranks.
std::map<std::string, MpiCall> mpi_calls(const Profile& profile);

}  // namespace perfcast::collector
