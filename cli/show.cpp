#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/duration.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "collector/places.h"
#include "collector/store.h"
#include "instrument/trace/system_features.h"

namespace perfcast::cli {
namespace {

using base::format_duration;
using collector::Feature;
using collector::Profile;
using Rows = std::vector<std::vector<std::string>>;
using trace::Kind;

constexpr size_t lines_in_a_section = 8;  // so that all fit on one screen

const Feature* find(const Profile& profile, const std::string& name) {
  const auto found = std::ranges::find(profile.features, name, &Feature::name);
  return found == profile.features.end() ? nullptr : &*found;
}

// How far the busiest rank is above the mean.
std::string imbalance(const Feature& feature, int ranks) {
  return ranks > 1 && feature.sum > 0 ? percent_text(feature.max * ranks / feature.sum - 1) : "";
}

void print_section(Rows rows, std::string_view alignment, size_t most, int ranks) {
  if (rows.size() < 2) return;
  const size_t hidden = rows.size() - 1 - std::min(rows.size() - 1, most);
  rows.resize(rows.size() - hidden);
  if (ranks < 2) std::ranges::replace(rows.front(), std::string("imbalance"), std::string());
  fmt::print("\n");
  print_columns(rows, alignment);
  if (hidden > 0) fmt::print("and {} more; --all lists them\n", hidden);
}

Rows time_rows(const Profile& profile) {
  Rows rows = {{"time in a rank", "mean", "share", "imbalance", "calls", "bytes"}};
  const Feature* wall = find(profile, collector::wall_seconds);
  if (!wall) return rows;
  const auto add = [&](const std::string& label, const Feature& seconds, std::string calls,
                       std::string bytes) {
    rows.push_back({label, format_duration(seconds.sum / profile.ranks),
                    percent_text(seconds.sum / wall->sum), imbalance(seconds, profile.ranks),
                    std::move(calls), std::move(bytes)});
  };
  add("computation", *find(profile, collector::compute_seconds), "", "");
  const auto by_name = collector::mpi_calls(profile);
  std::vector<std::pair<std::string, collector::MpiCall>> calls(by_name.begin(), by_name.end());
  std::ranges::stable_sort(calls, std::greater(), [](const auto& call) { return call.second.seconds; });
  for (const auto& [name, call] : calls) {
    const Feature* seconds = find(profile, name + ".seconds");
    if (seconds) add(name, *seconds, count_text(call.calls), call.bytes > 0 ? bytes_text(*call.bytes) : "");
  }
  return rows;
}

std::string place(const Feature& feature) {
  return fmt::format("{}:{}", std::filesystem::path(feature.file).filename().string(), feature.line);
}

// The name without its file, which the place shows.
std::string label(const Feature& feature) { return feature.name.substr(feature.name.find(':') + 1); }

Rows count_rows(const Profile& profile, Kind kind, const char* title, const char* unit) {
  std::vector<Feature> features = profile.features;
  std::erase_if(features, [&](const Feature& feature) { return feature.kind != kind; });
  std::ranges::stable_sort(features, std::greater(), &Feature::sum);
  Rows rows = {{title, unit, "imbalance", ""}};
  for (const Feature& feature : features)
    rows.push_back(
        {place(feature), count_text(feature.sum), imbalance(feature, profile.ranks), label(feature)});
  return rows;
}

Rows value_rows(const Profile& profile) {
  Rows rows = {{"values", "least", "most", ""}};
  for (const Feature& feature : profile.features) {
    if (feature.kind != Kind::value) continue;
    rows.push_back({place(feature), fmt::format("{:.10g}", feature.min), fmt::format("{:.10g}", feature.max),
                    label(feature)});
  }
  return rows;
}

void print_resources(const Profile& profile) {
  std::vector<std::string> parts;
  if (const Feature* cpu = find(profile, trace::cpu_seconds))
    parts.push_back("CPU " + format_duration(cpu->sum));
  if (const Feature* memory = find(profile, trace::peak_memory_bytes)) {
    parts.push_back("peak memory " + bytes_text(memory->max) + (profile.ranks > 1 ? " in a rank" : ""));
  }
  if (const Feature* read = find(profile, trace::read_bytes))
    parts.push_back("read " + bytes_text(read->sum));
  if (const Feature* written = find(profile, trace::written_bytes))
    parts.push_back("wrote " + bytes_text(written->sum));
  if (!parts.empty()) fmt::print("\n{}\n", fmt::join(parts, ", "));
  parts.clear();
  for (const Feature& feature : profile.features) {
    if (feature.kind == Kind::counter) parts.push_back(feature.name + " " + count_text(feature.sum));
  }
  if (!parts.empty()) fmt::print("{}\n", printable(fmt::to_string(fmt::join(parts, ", "))));
}

void print_text(const collector::Run& run, const Profile& profile, bool all) {
  fmt::print("{} on {}: {}", printable(run.app), printable(run.machine), name_of(run.status));
  if (run.seconds)
    fmt::print(", {}{}", run.status == collector::Status::timeout ? "at least " : "",
               format_duration(*run.seconds));
  if (profile.ranks > 0) fmt::print(", {} rank{}", profile.ranks, profile.ranks == 1 ? "" : "s");
  fmt::print(" ({} {})\n", run.command.empty() ? "imported run" : "run", run.id.substr(0, 8));
  if (!run.command.empty()) fmt::print("  {}\n", printable(fmt::to_string(fmt::join(run.command, " "))));
  if (!run.params.empty()) fmt::print("  {}\n", printable(params_text(run.params)));
  const size_t most = all ? SIZE_MAX : lines_in_a_section;
  print_section(time_rows(profile), "lrrrrr", most, profile.ranks);
  print_section(count_rows(profile, Kind::loop, "busiest loops", "iterations"), "lrrl", most, profile.ranks);
  if (all) {
    print_section(count_rows(profile, Kind::branch, "branches", "taken"), "lrrl", most, profile.ranks);
    print_section(value_rows(profile), "lrrl", most, profile.ranks);
  }
  print_resources(profile);
  for (const std::string& note : profile.notes) fmt::print("note: {}\n", printable(note));
}

nlohmann::json json_of_profile(const collector::Run& run, const Profile& profile) {
  nlohmann::json all = json_of(run);
  all["ranks"] = profile.ranks;
  all["notes"] = profile.notes;
  all["features"] = nlohmann::json::array();
  for (const Feature& feature : profile.features) {
    if (collector::is_place_time(feature)) continue;
    nlohmann::json entry = {{"name", feature.name},
                            {"kind", trace::kind_names[static_cast<size_t>(feature.kind)]},
                            {"min", json_number(feature.min)},
                            {"max", json_number(feature.max)},
                            {"sum", json_number(feature.sum)}};
    if (!feature.file.empty()) entry.update({{"file", feature.file}, {"line", feature.line}});
    all["features"].push_back(std::move(entry));
  }
  all["mpi"] = nlohmann::json::object();
  for (const auto& [name, call] : collector::mpi_calls(profile)) {
    all["mpi"][name] = {{"calls", json_number(call.calls)},
                        {"bytes", call.bytes ? json_number(*call.bytes) : nlohmann::json()},
                        {"seconds", call.seconds}};
  }
  return all;
}

class Show : public Command {
 public:
  void declare(Flags& flags) override {
    flags.text("RUN", "", id_, "A run's id, or its start [the latest run]");
    flags.text("--app", "NAME", selection_.app, "Take this app's latest run");
    flags.flag("--all", all_, "List every MPI call, loop, branch and value");
    flags.machine(selection_.machine);
    flags.store(store_);
    flags.json(json_);
  }

  int run() override {
    std::optional<collector::Run> run;
    Profile profile;
    {
      // A pager may take its time, so the lock goes before anything is printed.
      const collector::Store store(store_, warn);
      run = id_ ? store.find(*id_) : store.latest(selection_);
      if (!run)
        throw base::Error("no runs to show in " + store_.string(),
                          "record one with: perfcast run -- COMMAND");
      profile = store.profile(*run);
    }
    if (json_) {
      print_json(json_of_profile(*run, profile));
    } else {
      print_text(*run, profile, all_);
    }
    return 0;
  }

 private:
  std::optional<std::string> id_;
  collector::Selection selection_;
  std::filesystem::path store_;
  bool all_ = false;
  bool json_ = false;
};

}  // namespace

constinit const Subcommand show_command = {"show", "Show where a run's time went",
                                           "perfcast show 3f9c02aa --all", make<Show>};

}  // namespace perfcast::cli
