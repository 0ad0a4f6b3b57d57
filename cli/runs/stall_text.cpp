#include "cli/runs/stall_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/duration.h"

namespace perfcast::cli {
namespace {

using forecast::Doing;
using forecast::RankGroup;

// Of ranges of ranks, of nodes and of groups. JSON has them all.
constexpr size_t most_listed = 3;

std::string listed(std::vector<std::string> items, size_t more) {
  if (more > 0) items.push_back(fmt::format("{} more", more));
  const std::string last = items.back();
  items.pop_back();
  return items.empty() ? last : fmt::format("{} and {}", fmt::join(items, ", "), last);
}

std::string members_text(const RankGroup& group) {
  const std::vector<int>& ranks = group.ranks;
  if (ranks.empty()) return group.program;
  std::vector<std::string> ranges;
  size_t first = 0;
  while (first < ranks.size() && ranges.size() < most_listed) {
    size_t last = first;
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    if (last == first + 1) last = first;
    ranges.push_back(last == first ? std::to_string(ranks[first])
                                   : fmt::format("{} to {}", ranks[first], ranks[last]));
    first = last + 1;
  }
  return (ranks.size() == 1 ? "rank " : "ranks ") + listed(ranges, ranks.size() - first);
}

std::string located_text(const RankGroup& group) {
  if (group.nodes.empty()) return members_text(group);
  const size_t shown = std::min(group.nodes.size(), most_listed);
  return members_text(group) + " on " +
         listed({group.nodes.begin(), group.nodes.begin() + static_cast<long>(shown)},
                group.nodes.size() - shown);
}

std::string doing_text(const RankGroup& group) {
  const auto& [doing, call, place] = group.activity;
  const bool is_one = group.ranks.size() <= 1;
  const std::string is = is_one ? "is" : "are";
  const std::string has = is_one ? "has" : "have";
  const std::string at = place.empty() ? "" : " at " + place;
  switch (doing) {
    case Doing::stopped:
      return is + " stopped";
    case Doing::silent:
      return has + " stopped or died";
    case Doing::exited:
      return has + " exited";
    case Doing::asleep:
      return is + " asleep" + at;
    case Doing::looping:
      return is + " looping" + at;
    case Doing::polling:
      return fmt::format("{} with {}{}", is_one ? "polls" : "poll", call, at);
    case Doing::waiting:
      return fmt::format("{} in {}{}", is_one ? "waits" : "wait", call, at);
    default:
      return is + " computing" + at;
  }
}

std::string groups_text(const std::vector<RankGroup>& groups, const auto& describe) {
  std::vector<std::string> parts;
  size_t more = 0;
  for (const RankGroup& group : groups) {
    if (parts.size() < most_listed) {
      parts.push_back(describe(group));
    } else {
      more += std::max<size_t>(group.ranks.size(), 1);
    }
  }
  if (more > 0) parts.push_back(fmt::format("{} more", more));
  return fmt::to_string(fmt::join(parts, ", and "));
}

nlohmann::json groups_json(const std::vector<RankGroup>& groups) {
  const auto known = [](const std::string& text) {
    return text.empty() ? nlohmann::json() : nlohmann::json(text);
  };
  nlohmann::json all = nlohmann::json::array();
  for (const auto& [activity, program, ranks, nodes] : groups) {
    all.push_back({{"ranks", ranks},
                   {"nodes", nodes},
                   {"program", program},
                   {"state", forecast::doing_names[static_cast<size_t>(activity.doing)]},
                   {"call", known(activity.call)},
                   {"place", known(activity.place)}});
  }
  return all;
}

}  // namespace

std::string quiet_text(const forecast::Stall& stall, double elapsed) {
  return "no progress for " + base::format_duration(std::max(elapsed - stall.since, 0.0));
}

std::string ranks_text(const forecast::Stall& stall) {
  const auto all_are = [](const std::vector<RankGroup>& groups, const auto& holds) {
    return std::ranges::all_of(groups, holds, [](const RankGroup& group) { return group.activity.doing; });
  };
  const bool others_wait = all_are(stall.others, forecast::is_in_mpi);
  const bool all_wait = others_wait && all_are(stall.suspects, forecast::is_in_mpi);
  std::string text = groups_text(stall.others, [&](const RankGroup& group) {
    return (stall.suspects.empty() ? located_text(group) : members_text(group)) + " " + doing_text(group);
  });
  if (!stall.suspects.empty()) {
    text += others_wait && !all_wait ? " for " : ", perhaps for ";
    text += groups_text(stall.suspects, [&](const RankGroup& group) {
      const bool is_like_others = !stall.others.empty() && stall.others[0].activity == group.activity;
      return located_text(group) + ", which " +
             (is_like_others ? (group.ranks.size() == 1 ? "has done less" : "have done less")
                             : doing_text(group));
    });
  }
  if (stall.unseen_ranks > 0) return text + fmt::format("; {} more left no trace", stall.unseen_ranks);
  const auto is_in_file = [](const RankGroup& group) { return group.activity.call.starts_with("MPI_File_"); };
  if (std::ranges::any_of(stall.others, is_in_file) || std::ranges::any_of(stall.suspects, is_in_file))
    return text + "; the file system may only be slow";
  if (all_wait) return text + "; all are in MPI, as in a deadlock";
  return all_are(stall.suspects.empty() ? stall.others : stall.suspects, forecast::is_at_work)
             ? text + "; that may only take long"
             : text;
}

nlohmann::json stall_json(const forecast::Stall& stall, double elapsed) {
  return {{"seconds", std::max(elapsed - stall.since, 0.0)},
          {"longest_pause", stall.longest_pause},
          {"suspects", groups_json(stall.suspects)},
          {"others", groups_json(stall.others)},
          {"working", forecast::is_still_working(stall)},
          {"unseen_ranks", stall.unseen_ranks},
          {"text", ranks_text(stall)}};
}

}  // namespace perfcast::cli
