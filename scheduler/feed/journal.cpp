#include "scheduler/feed/journal.h"

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"

namespace perfcast::scheduler {
namespace {

constexpr int journal_version = 1;
// A request that timed out may still wait in the controller, and take effect after the queue was read.
constexpr Seconds longest_delay = 10 * minute;

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LimitChange, time, id, family, user, time_min, request)

FeedJournal::FeedJournal(std::filesystem::path file) : file_(std::move(file)) {
  if (!std::filesystem::exists(file_)) return;
  try {
    const auto json = nlohmann::json::parse(base::read_file(file_));
    if (const int version = json.at("version"); version > journal_version) {
      throw base::Error(fmt::format("{} has format {}, and this Perfcast reads up to {}", file_.string(),
                                    version, journal_version));
    }
    cluster_ = json.at("cluster");
    for (const LimitChange& change : json.at("changes").get<std::vector<LimitChange>>())
      changes_.emplace(change.family, change);
  } catch (const nlohmann::json::exception&) {
    throw base::Error(file_.string() + " is damaged, so the feed cannot tell its TimeMin from a user's",
                      "find them with: squeue -t PD -O JobID,MinTime; clear them; then remove the file");
  }
}

void FeedJournal::bind_to(const std::string& cluster) {
  if (!empty() && cluster != cluster_) {
    throw base::BadInput(
        fmt::format("{} is the journal of the cluster {}, and this is {}", file_.string(), cluster_, cluster),
        "give each cluster a --state folder of its own");
  }
  cluster_ = cluster;
}

const LimitChange* FeedJournal::origin_of(const QueuedJob& queued) const {
  const LimitChange* latest = nullptr;
  for (auto [entry, last] = changes_.equal_range(queued.family); entry != last; ++entry) {
    const LimitChange& change = entry->second;
    if (change.time_min > 0 && change.time_min == queued.time_min && change.user == queued.job.user)
      latest = &change;
  }
  return latest;
}

void FeedJournal::record(const std::vector<LimitChange>& changes) {
  Changes all = changes_;
  for (const LimitChange& change : changes) all.emplace(change.family, change);
  save(std::move(all));
}

void FeedJournal::forget_all_but(const std::vector<QueuedJob>& queue, Seconds now) {
  std::set<const LimitChange*> in_force;
  for (const QueuedJob& queued : queue) in_force.insert(origin_of(queued));
  Changes kept;
  for (const auto& [family, change] : changes_) {
    if (in_force.contains(&change) || now - change.time < longest_delay) kept.emplace(family, change);
  }
  if (kept.size() < changes_.size()) save(std::move(kept));
}

void FeedJournal::save(Changes changes) {
  nlohmann::json list = nlohmann::json::array();
  for (const auto& [family, change] : changes) list.push_back(change);
  const nlohmann::json json = {{"version", journal_version}, {"cluster", cluster_}, {"changes", list}};
  base::write_file(file_, base::json_text(json, 1) + "\n");
  changes_ = std::move(changes);
}

}  // namespace perfcast::scheduler
