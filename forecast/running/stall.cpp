#include "forecast/running/stall.h"

#include <algorithm>
#include <fstream>
#include <functional>
#include <set>

#include "base/files.h"
#include "base/json.h"

namespace perfcast::forecast {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Activity, doing, call, place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankGroup, activity, program, ranks, nodes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stall, since, longest_pause, suspects, others, unseen_ranks)

namespace {

// The number is its format's. A reader of another version finds no stall.
constexpr const char* stall_file = "stall.1.json";

using Suspicion = std::function<bool(const SeenProcess&)>;

std::vector<RankGroup> grouped(const std::vector<SeenProcess>& processes) {
  std::map<std::pair<Activity, std::string>, std::pair<std::set<int>, std::set<std::string>>> members;
  for (const SeenProcess& process : processes) {
    auto& [ranks, nodes] = members[{process.activity, process.program}];
    if (process.rank != not_a_rank) ranks.insert(process.rank);
    nodes.insert(process.node);
  }
  std::vector<RankGroup> groups;
  for (const auto& [key, found] : members) {
    const auto& [ranks, nodes] = found;
    groups.push_back({key.first, key.second, {ranks.begin(), ranks.end()}, {nodes.begin(), nodes.end()}});
  }
  return groups;
}

// The value that more than half of them share.
template <typename Value>
std::optional<Value> usual(const std::vector<SeenProcess>& processes, Value SeenProcess::* field) {
  std::map<Value, size_t> counts;
  for (const SeenProcess& process : processes) {
    if (2 * ++counts[process.*field] > processes.size()) return process.*field;
  }
  return std::nullopt;
}

}  // namespace

Stall diagnose(std::vector<SeenProcess> processes) {
  const auto count_of = [&](const Suspicion& holds) {
    return static_cast<size_t>(std::ranges::count_if(processes, holds));
  };
  const Suspicion is_outside_mpi = [](const SeenProcess& one) { return !is_in_mpi(one.activity.doing); };
  const Suspicion has_exited = [](const SeenProcess& one) { return one.activity.doing == Doing::exited; };
  // Most are done, and have left the rest of the work to a few.
  if (count_of(is_outside_mpi) == processes.size() && 2 * count_of(has_exited) >= processes.size())
    std::erase_if(processes, has_exited);

  const std::optional<Activity> usual_activity = usual(processes, &SeenProcess::activity);
  const std::optional<double> usual_work = usual(processes, &SeenProcess::work);
  const Suspicion suspicions[] = {
      is_outside_mpi, [](const SeenProcess& one) { return is_gone(one.activity.doing); },
      [&](const SeenProcess& one) { return usual_activity && one.activity != *usual_activity; },
      [&](const SeenProcess& one) {
        return usual_work && one.work < *usual_work && !is_at_work(one.activity.doing);
      }};
  const bool are_ranks = count_of([](const SeenProcess& one) { return one.rank == not_a_rank; }) == 0;
  Stall stall;
  for (const Suspicion& suspicion : suspicions) {
    if (const size_t count = count_of(suspicion); !are_ranks || count == 0 || count == processes.size())
      continue;
    const auto others = std::ranges::partition(processes, suspicion);
    stall.suspects = grouped({processes.begin(), others.begin()});
    processes.erase(processes.begin(), others.begin());
    break;
  }
  stall.others = grouped(processes);
  std::ranges::stable_sort(stall.others, std::greater(),
                           [](const RankGroup& group) { return group.ranks.size(); });
  return stall;
}

bool is_still_working(const Stall& stall) {
  return stall.suspects.empty() && std::ranges::all_of(stall.others, [](const RankGroup& group) {
           return is_at_work(group.activity.doing);
         });
}

void note_stall(const std::filesystem::path& folder, const std::optional<Stall>& stall) {
  std::error_code absent;
  if (stall) {
    base::write_file(folder / stall_file, base::json_text(*stall));
  } else {
    std::filesystem::remove(folder / stall_file, absent);
  }
}

std::optional<Stall> noted_stall(const std::filesystem::path& folder) {
  std::ifstream file(folder / stall_file);
  if (!file) return std::nullopt;
  try {
    Stall stall = nlohmann::json::parse(file);
    const auto is_known = [](const RankGroup& group) { return group.activity.doing <= Doing::communicating; };
    if (std::ranges::all_of(stall.suspects, is_known) && std::ranges::all_of(stall.others, is_known))
      return stall;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace perfcast::forecast
