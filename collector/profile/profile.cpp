#include "collector/profile/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "collector/profile/node_memory.h"
#include "collector/profile/places.h"
#include "collector/profile/traces.h"
#include "instrument/trace/feature_names.h"
#include "instrument/trace/gpu_features.h"
#include "instrument/trace/system_features.h"

namespace perfcast::collector {
namespace {

using trace::Kind;
using trace::Quantity;

using Key = std::tuple<Kind, std::string, unsigned, std::string>;  // kind, file, line, name

// One rank's sums. Its keys stay for the next rank, as building them anew took most of a large job's time.
class Totals {
 public:
  using Values = std::map<Key, std::optional<double>>;  // absent where this rank lacks it

  // Ranks list much the same series in the same order, so the position spares most searches.
  std::optional<double>& of(const trace::Series& series, size_t position) {
    if (position >= recent_.size()) recent_.resize(position + 1);
    Values::value_type*& entry = recent_[position];
    const auto key = std::tie(series.kind, series.file, series.line, series.name);
    if (!entry || entry->first != key) entry = &*values_.try_emplace(key).first;
    return entry->second;
  }
  double& operator[](const Key& key) {
    std::optional<double>& value = values_[key];
    return value ? *value : value.emplace();
  }
  const Values& values() const { return values_; }
  void clear() {
    for (auto& [key, value] : values_) value.reset();
  }

 private:
  Values values_;
  std::vector<Values::value_type*> recent_;
};

// The others add up over a rank's processes.
bool is_level(Kind kind, const std::string& name) {
  return kind == Kind::value ||
         (kind == Kind::system &&
          (name.ends_with(trace::peak_memory_bytes) || name.ends_with("_utilisation"))) ||
         (kind == Kind::gpu && is_size(trace::split_name(name).quantity));
}

// It is zero in a rank that lacks it.
bool is_count(const Feature& feature) {
  if (feature.kind == Kind::system)
    return is_place_time(feature) || feature.name == trace::gpu_seconds ||
           feature.name == trace::gpu_communication_seconds;
  return feature.kind != Kind::counter && !is_level(feature.kind, feature.name);
}

void add_process(const trace::Trace& process, Totals& rank) {
  double in_mpi = 0;
  double in_start_and_end = 0;
  for (const trace::Series& series : process.series) {
    if (series.role == trace::Role::entries) continue;
    const double last = series.changes.back().value;
    std::optional<double>& total = rank.of(series, &series - process.series.data());
    total = !total ? last : is_level(series.kind, series.name) ? std::max(*total, last) : *total + last;
    if (series.kind == Kind::mpi && trace::split_name(series.name).quantity == Quantity::seconds) {
      (trace::starts_mpi(series.name) || trace::ends_mpi(series.name) ? in_start_and_end : in_mpi) += last;
    }
  }
  for (const trace::PlaceTime& place : process.places) {
    for (const auto& [name, seconds] : times_by_name(place))
      rank[{Kind::system, place.file, place.line, name}] += seconds;
  }
  if (process.ranks == 0 || process.snapshots.empty()) return;
  const double wall = process.snapshots.back();
  // A rank without MPI may be several processes side by side, such as torchrun and its worker.
  const bool has_mpi = std::ranges::count(process.series, Kind::mpi, &trace::Series::kind) > 0;
  const auto add = [&](const char* name, double seconds) {
    double& total = rank[{Kind::system, "", 0, name}];
    total = has_mpi ? total + seconds : std::max(total, seconds);
  };
  add(wall_seconds, wall);
  add(mpi_seconds, in_mpi);
  add(compute_seconds, std::max(wall - in_mpi - in_start_and_end, 0.0));
}

// A sum that lacked one process's part would look right, and so would an earlier value.
void leave_out(const std::set<Key>& withdrawn, std::vector<Feature>& features, std::set<std::string>& notes) {
  std::erase_if(features, [&](const Feature& feature) {
    return withdrawn.contains({feature.kind, feature.file, feature.line, feature.name});
  });
  for (const auto& [kind, file, line, name] : withdrawn) {
    notes.insert(name + (kind == Kind::counter
                             ? " not counted: the counter was closed, or lost the hardware, before the end"
                         : kind == Kind::loop ? " is not counted: it was entered too often"
                                              : " is left out: its last value is NaN or infinite"));
  }
}

class Summary {
 public:
  // Leaves it clear.
  void add_rank(Totals& rank) {
    ++ranks_;
    auto next = features_.begin();  // Ranks have nearly the same keys, so this spares most searches.
    for (const auto& [key, total] : rank.values()) {
      if (!total) continue;
      const double value = *total;
      const auto& [kind, file, line, name] = key;
      if (next == features_.end() || next->first != key) next = features_.try_emplace(key).first;
      auto& [feature, ranks] = (next++)->second;
      if (ranks == 0) feature = {name, kind, file, line, value, value, 0};
      feature.min = std::min(feature.min, value);
      feature.max = std::max(feature.max, value);
      feature.sum += value;
      ++ranks;
    }
    rank.clear();
  }

  // After the last rank.
  void set_for_whole_job(const Key& key, double value) {
    const auto& [kind, file, line, name] = key;
    features_[key] = {{name, kind, file, line, value, value, value}, ranks_};
  }

  int ranks() const { return ranks_; }

  std::vector<Feature> features() const {
    std::vector<Feature> all;
    std::set<std::string> names;
    for (const auto& [key, seen] : features_) {
      Feature& feature = all.emplace_back(seen.first);
      if (is_count(feature) && seen.second < ranks_) feature.min = 0;
      // Two folders may each have a util.c with the same function and the same loop.
      if (!is_place_time(feature) && !names.insert(feature.name).second)
        feature.name += fmt::format("@{}:{}", feature.file, feature.line);
    }
    return all;
  }

 private:
  std::map<Key, std::pair<Feature, int>> features_;  // with the number of ranks that have it
  int ranks_ = 0;
};

}  // namespace

Profile read_profile(const std::filesystem::path& folder, const std::map<std::string, double>& usage,
                     bool exited) {
  Profile profile;
  Summary summary;
  std::set<std::string> notes;
  // Files come in the launcher's order of ranks, which is MPI's unless the launcher is one that we do not
  // know.
  std::optional<int> rank;
  Totals totals;
  Totals of_output;
  RankPeaks rank_peaks;
  std::set<int> heard;
  std::set<Key> withdrawn;
  size_t unfinished = 0;
  size_t unreadable = 0;
  for (const auto& file : trace_files(folder)) {
    trace::Trace process;
    try {
      process = trace::parse(base::read_file(file));
    } catch (const std::runtime_error& fault) {
      if (unreadable++ == 0)
        notes.insert(fmt::format("the trace {} is left out: {}", file.filename().string(), fault.what()));
      continue;
    }
    notes.insert(process.notes.begin(), process.notes.end());
    if (process.program == trace::output_program) {
      add_process(process, of_output);
      continue;
    }
    for (const trace::Series& series : process.series) {
      if (series.is_withdrawn && series.role != trace::Role::entries)
        withdrawn.emplace(series.kind, series.file, series.line, series.name);
    }
    if (rank && *rank != process.rank) summary.add_rank(totals);
    rank = process.rank;
    heard.insert(process.rank);
    add_process(process, totals);
    rank_peaks.add(file, process);
    profile.ranks = std::max(profile.ranks, process.ranks);
    profile.last_seen = std::max(
        profile.last_seen, process.started + (process.snapshots.empty() ? 0 : process.snapshots.back()));
    unfinished += !process.ended;
  }
  if (rank) summary.add_rank(totals);
  for (const auto& [key, value] : of_output.values()) summary.set_for_whole_job(key, *value);
  const std::vector<NodeMemory> nodes = read_memory_logs(folder);
  const auto own_peak = usage.find(trace::peak_memory_bytes);
  const std::optional<Feature> memory =
      node_memory(nodes, rank_peaks, own_peak == usage.end() ? 0 : own_peak->second);
  if (profile.ranks == 0 && summary.ranks() <= 1) {
    for (const auto& [name, value] : usage) summary.set_for_whole_job({Kind::system, "", 0, name}, value);
    if (memory) summary.set_for_whole_job({Kind::system, "", 0, trace::peak_memory_bytes}, memory->max);
  }
  if (std::ranges::any_of(nodes, &NodeMemory::was_killed)) notes.insert(out_of_memory_note);
  if (unreadable > 1) notes.insert(fmt::format("{} more traces could not be read", unreadable - 1));
  if (static_cast<int>(heard.size()) < profile.ranks) {
    notes.insert(fmt::format(
        "only {} of {} ranks left a trace; every node must see the store and Perfcast's installation",
        heard.size(), profile.ranks));
  }
  if (unfinished > 0) {
    notes.insert(fmt::format("{} {} early{}, so counts stand as at the last snapshot", unfinished,
                             unfinished == 1 ? "trace ends" : "traces end",
                             exited ? " (a full disk, an exec or a killed process)" : ""));
  }
  profile.ranks = std::max({profile.ranks, static_cast<int>(heard.size()), 1});
  profile.features = summary.features();
  if (memory) profile.features.push_back(*memory);
  leave_out(withdrawn, profile.features, notes);
  profile.notes.assign(notes.begin(), notes.end());
  return profile;
}

std::string_view unit_of(std::string_view feature) {
  return feature.ends_with("seconds") ? "seconds" : feature.ends_with("bytes") ? "bytes" : "";
}

std::map<std::string, MpiCall> mpi_calls(const Profile& profile) {
  std::map<std::string, MpiCall> calls;
  for (const Feature& feature : profile.features) {
    if (feature.kind != Kind::mpi) continue;
    const trace::FeatureName meaning = feature.meaning();
    MpiCall& call = calls[std::string(meaning.subject)];
    if (meaning.quantity == Quantity::calls) call.calls = feature.sum;
    if (meaning.quantity == Quantity::bytes) call.bytes = feature.sum;
    if (meaning.quantity == Quantity::seconds) call.seconds = feature.sum;
  }
  return calls;
}

}  // namespace perfcast::collector
