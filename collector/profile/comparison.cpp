#include "collector/profile/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "base/text.h"
#include "collector/profile/places.h"
#include "instrument/trace/feature_names.h"
#include "instrument/trace/system_features.h"

namespace perfcast::collector {
namespace {

// CPU time, memory and counters always differ a little.
constexpr double least_resource_change = 0.05;

bool has_places(const Profile& profile) { return !places(profile).empty(); }

// The run's costs, and what they leave of its time.
std::vector<Cost> whole_costs(const ProfiledRun& side, bool with_places, bool with_ranks) {
  std::vector<Cost> all = costs(side.profile);
  if (!with_places) std::erase_if(all, [](const Cost& cost) { return cost.layer == Layer::place; });
  double on_host = 0;
  for (const Cost& cost : all) on_host += cost.layer == Layer::gpu ? 0 : cost.seconds;
  const Feature* wall = with_ranks ? find_feature(side.profile, wall_seconds) : nullptr;
  const double in_rank = wall ? wall->sum / side.profile.ranks : *side.run.seconds;
  all.push_back({.layer = Layer::rest,
                 .name = with_places ? "outside instrumented code" : "computation",
                 .seconds = std::max(in_rank - on_host, 0.0)});
  if (wall)
    all.push_back({.layer = Layer::rest,
                   .name = "launch and exit",
                   .seconds = std::max(*side.run.seconds - in_rank, 0.0)});
  return all;
}

// An edit moves lines and a build may move folders, so places are matched by their names.
std::vector<TimeEffect> find_effects(const std::array<const ProfiledRun*, 2>& sides, const Noise& noise) {
  const auto both = [&](const auto& holds) { return holds(*sides[0]) && holds(*sides[1]); };
  if (!both([](const ProfiledRun& side) { return side.run.seconds && side.profile.ranks > 0; })) return {};
  const bool with_places = both([](const ProfiledRun& side) { return has_places(side.profile); });
  const bool with_ranks =
      both([](const ProfiledRun& side) { return find_feature(side.profile, wall_seconds); });
  std::map<std::tuple<Layer, std::string, std::string>, TimeEffect> matched;
  for (const auto& [side, member] :
       {std::pair(sides[0], &TimeEffect::before), std::pair(sides[1], &TimeEffect::after)}) {
    for (const Cost& cost : whole_costs(*side, with_places, with_ranks)) {
      const Cost none{cost.layer, cost.name, cost.file, cost.line};
      const auto found =
          matched.try_emplace({cost.layer, source_line(cost.file, 0), cost.name}, TimeEffect{none, none});
      Cost& sum = found.first->second.*member;
      sum = {cost.layer, cost.name, cost.file, cost.line, sum.seconds + cost.seconds, 0, cost.count};
    }
  }
  if (matched.size() < 2) return {};  // It would only repeat the wall time.
  const double whole = (*sides[0]->run.seconds + *sides[1]->run.seconds) / 2;
  std::vector<TimeEffect> effects;
  for (auto& [key, effect] : matched) {
    effect.clear = noise.is_exceeded(effect.before.seconds, effect.after.seconds, whole);
    if (effect.before.seconds != effect.after.seconds) effects.push_back(std::move(effect));
  }
  std::ranges::stable_sort(effects, std::greater(), [](const TimeEffect& effect) {
    return std::abs(effect.after.seconds - effect.before.seconds);
  });
  return effects;
}

std::vector<SettingChange> find_settings(const ProfiledRun& before, const ProfiledRun& after) {
  using Text = std::optional<std::string>;
  std::vector<SettingChange> changes;
  const auto add = [&](const std::string& kind, const std::string& name, const auto& text_of) {
    SettingChange change{kind, name, text_of(before), text_of(after)};
    if (change.before != change.after) changes.push_back(std::move(change));
  };
  for (const std::string& name : base::parameter_names({before.run, after.run})) {
    add("parameter", name, [&](const ProfiledRun& side) {
      return side.run.params.contains(name) ? Text(side.run.params.at(name)) : Text();
    });
  }
  add("command", "command", [](const ProfiledRun& side) {
    std::vector<std::string> words(side.run.command.size());
    std::ranges::transform(side.run.command, words.begin(), base::shell_word);
    return words.empty() ? Text() : Text(fmt::to_string(fmt::join(words, " ")));
  });
  add("app", "app", [](const ProfiledRun& side) { return side.run.app; });
  add("machine", "machine", [](const ProfiledRun& side) { return side.run.machine; });
  add("ranks", "ranks", [](const ProfiledRun& side) {
    return side.profile.ranks > 0 ? Text(std::to_string(side.profile.ranks)) : Text();
  });
  add("status", "status",
      [](const ProfiledRun& side) { return std::string(base::name_of(side.run.status)); });
  return changes;
}

// Times are among the effects, and a loop's cursor only repeats its count.
bool is_compared_feature(const Feature& feature) {
  if (feature.kind == trace::Kind::value) return feature.meaning().quantity != trace::Quantity::cursor;
  return !is_place_time(feature) && feature.meaning().quantity != trace::Quantity::seconds &&
         feature.name != wall_seconds && feature.name != compute_seconds && feature.name != mpi_seconds;
}

// Infinite where one is absent or zero, or their signs differ.
double log_distance(const FeatureChange& change) {
  const double ratio = change.after.value_or(0) / change.before.value_or(0);
  return ratio > 0 ? std::abs(std::log(ratio)) : INFINITY;
}

void add_features(const Profile& before, const Profile& after, Comparison& comparison) {
  std::map<std::string, FeatureChange> matched;
  std::map<trace::Kind, std::set<const Profile*>> holders;
  for (const auto& [profile, member] :
       {std::pair(&before, &FeatureChange::before), std::pair(&after, &FeatureChange::after)}) {
    for (const Feature& feature : profile->features) {
      if (!is_compared_feature(feature)) continue;
      const bool is_level = feature.kind == trace::Kind::value || feature.name == trace::peak_memory_bytes ||
                            feature.name == trace::node_memory_bytes || is_size(feature.meaning().quantity);
      FeatureChange& change = matched[feature.name];
      change.feature = feature;
      change.*member = is_level ? feature.max : feature.sum;
      holders[feature.kind].insert(profile);
    }
  }
  for (const auto& [name, change] : matched) {
    const trace::Kind kind = change.feature.kind;
    if (change.before == change.after || holders[kind].size() < 2) continue;
    const bool in_both = change.before && change.after;
    if (kind == trace::Kind::system || kind == trace::Kind::counter) {
      if (in_both && log_distance(change) > least_resource_change) comparison.resources.push_back(change);
    } else if (kind == trace::Kind::value) {
      if (in_both) comparison.values.push_back(change);
    } else if (change.before.value_or(0) != change.after.value_or(0)) {
      comparison.counts.push_back(change);
    }
  }
  // Whole numbers are mostly sizes and options, and the others results and timers.
  std::ranges::stable_sort(comparison.values, std::greater(), [](const FeatureChange& change) {
    const bool whole =
        *change.before == std::trunc(*change.before) && *change.after == std::trunc(*change.after);
    return std::tuple(whole, std::isfinite(log_distance(change)), log_distance(change));
  });
  std::ranges::stable_sort(comparison.counts, std::greater(), [](const FeatureChange& change) {
    return std::pair(change.feature.kind == trace::Kind::loop,
                     std::abs(change.after.value_or(0) - change.before.value_or(0)));
  });
  std::ranges::stable_sort(comparison.resources, std::greater(), log_distance);
}

std::vector<std::string> find_notes(const ProfiledRun& before, const ProfiledRun& after) {
  std::vector<std::string> notes;
  for (const auto& [side, other] : {std::pair(&before, &after), std::pair(&after, &before)}) {
    const std::string run = fmt::format("run {:.8}", side->run.id);
    if (side->run.status != base::Status::ok)
      notes.push_back(run + " did not succeed, so its figures are not those of a whole run");
    if (side->profile.ranks == 0 && other->profile.ranks > 0) {
      notes.push_back(run + " was imported, so it has no profile to compare");
    } else if (!has_places(side->profile) && has_places(other->profile)) {
      notes.push_back(run + " has no time by loop and function, so the other's counts as computation");
    }
    for (const std::string& note : side->profile.notes) notes.push_back(fmt::format("{}: {}", run, note));
  }
  return notes;
}

}  // namespace

Comparison compare(const ProfiledRun& before, const ProfiledRun& after, const Noise& noise) {
  Comparison comparison{.noise = noise,
                        .effects = find_effects({&before, &after}, noise),
                        .settings = find_settings(before, after),
                        .notes = find_notes(before, after)};
  add_features(before.profile, after.profile, comparison);
  const auto succeeded = [](const base::Run& run) { return run.status == base::Status::ok && run.seconds; };
  if (succeeded(before.run) && succeeded(after.run)) {
    const double first = *before.run.seconds;
    const double second = *after.run.seconds;
    comparison.verdict = !noise.is_exceeded(first, second, (first + second) / 2) ? TimeChange::noise
                         : second > first                                        ? TimeChange::slower
                                                                                 : TimeChange::faster;
  }
  return comparison;
}

}  // namespace perfcast::collector
