#include "study/journal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "base/files.h"
#include "base/number.h"
#include "base/text.h"
#include "collector/owner.h"

namespace perfcast::study {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int journal_version = 1;
constexpr const char* order_file = "order.json";
constexpr const char* goal_file = "goal.json";
constexpr const char* runs_file = "runs";
constexpr size_t app_letters_shown = 40;

json maybe(const std::optional<double>& number) { return number ? json(*number) : json(); }
std::optional<double> maybe(const json& number) {
  return number.is_null() ? std::nullopt : std::optional(number.get<double>());
}

json encode(const Measure& measure) {
  return {{"pattern", measure.pattern}, {"feature", measure.feature}, {"across", measure.across}};
}
Measure decode_measure(const json& from) {
  return {from.at("pattern"), from.at("feature"), from.at("across")};
}

// What decides a configuration's result.
json identity_of(const Recipe& recipe, const std::string& machine) {
  return {{"app", recipe.app},
          {"machine", machine},
          {"command", recipe.command},
          {"build", recipe.build},
          {"check", recipe.check},
          {"environment", recipe.environment},
          {"objective", encode(recipe.objective)},
          {"limited", recipe.limited ? encode(*recipe.limited) : json()}};
}

std::string folder_prefix(const std::string& app) {
  std::string name = app.substr(0, app_letters_shown);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return !std::isalnum(letter) && letter != '-'; }, '_');
  return name + "-";
}

// The study's folder counts from the store, so that the two can move together.
std::string folder_name(const Recipe& recipe, const std::string& machine, const fs::path& store) {
  const uint64_t key = base::stable_hash(collector::json_text(identity_of(recipe, machine)) +
                                         recipe.folder.lexically_relative(store).string());
  return fmt::format("{}{:016x}", folder_prefix(recipe.app), key);
}

template <typename Decode>
auto read_json(const fs::path& path, Decode decode) {
  try {
    const json from = json::parse(base::read_file(path));
    if (const int version = from.at("version"); version > journal_version)
      throw base::Error(fmt::format("{} has format {}, and this Perfcast reads up to {}", path.string(),
                                    version, journal_version),
                        "use a newer Perfcast");
    return decode(from);
  } catch (const json::exception&) {
    throw base::Error(path.string() + " is damaged", "remove its folder, and that trial runs again");
  }
}

void write_json(const fs::path& path, json document) {
  document["version"] = journal_version;
  base::write_file(path, collector::json_text(document, 1));
}

std::set<std::string> run_ids_in(const fs::path& study) {
  std::set<std::string> ids;
  for (const auto& [number, folder] : trial_folders(study)) {
    std::ifstream file(folder / runs_file);
    for (std::string id; file >> id;) ids.insert(id);
  }
  return ids;
}

std::optional<Record> read_record(const fs::path& study, const std::string& app) {
  Record record;
  for (const auto& [number, folder] : trial_folders(study)) {
    auto outcome = read_outcome(folder);
    if (!outcome) continue;
    if (record.outcomes.empty()) record.recipe = read_assignment(folder).recipe;
    if (record.recipe.app != app) return std::nullopt;
    record.outcomes.push_back(std::move(*outcome));
  }
  if (record.outcomes.empty()) return std::nullopt;
  record.run_ids = run_ids_in(study);
  if (fs::exists(study / goal_file)) {
    record.goal = read_json(study / goal_file, [&](const json& from) {
      return Goal{record.recipe.objective.is_wall_time(), from.at("maximize"), maybe(from.at("at_least")),
                  maybe(from.at("at_most"))};
    });
  }
  return record;
}

bool is_source(const fs::path& path) {
  static const std::set<std::string> endings = {".c",   ".cc", ".cpp", ".cxx", ".cu", ".h",
                                                ".hpp", ".f",  ".f90", ".F90", ".sh", ".py"};
  return endings.contains(path.extension()) || path.filename() == "Makefile";
}

// One of the programs and scripts that the command names or, where a build makes the programs, of the sources
// in the study's folder.
std::optional<std::string> changed_file(const Recipe& recipe, fs::file_time_type since) {
  std::istringstream words(recipe.command + " " + recipe.build);
  std::vector<std::string> names(std::istream_iterator<std::string>(words), {});
  std::error_code absent;
  if (!recipe.build.empty()) {
    for (const auto& entry : fs::directory_iterator(recipe.folder, absent))
      names.push_back(entry.path().filename());
  }
  for (const std::string& name : names) {
    const fs::path path = recipe.folder / name;
    const bool counts = is_source(path) || (recipe.build.empty() && access(path.c_str(), X_OK) == 0);
    if (counts && fs::is_regular_file(path, absent) && fs::last_write_time(path, absent) > since) return name;
  }
  return std::nullopt;
}

}  // namespace

Journal::Journal(const fs::path& store, const Recipe& recipe, const std::string& machine, bool fresh,
                 const base::Warn& warn)
    : recipe_(recipe),
      machine_(machine),
      store_(fs::weakly_canonical(fs::absolute(store))),
      folder_(store_ / "studies" / folder_name(recipe, machine, store_)),
      warn_(warn) {
  const fs::path lock = folder_.string() + ".lock";
  std::error_code failure;
  const fs::path owner = fs::read_symlink(lock, failure);
  if (!failure && collector::presence_of(owner) != collector::Presence::gone)
    warn("another command is running this study, and this one waits for it");
  fs::create_directories(folder_, failure);
  if (!failure) failure = lock_.emplace(lock).failure();
  if (!failure && fresh && !fs::is_empty(folder_)) {
    fs::rename(folder_, fmt::format("{}.before-{}", folder_.string(), collector::new_run_id()), failure);
    if (!failure) fs::create_directory(folder_, failure);
  }
  if (failure)
    throw base::Error(fmt::format("cannot write to {}: {}", folder_.string(), failure.message()),
                      "choose another store with --store");
}

fs::path Journal::folder_of(size_t number) const { return folder_ / std::to_string(number); }

Past Journal::past() const {
  Past past;
  for (const auto& [number, folder] : trial_folders(folder_)) {
    past.last_number = number;
    if (!fs::exists(folder / order_file)) continue;
    const Assignment assignment = read_assignment(folder);
    const std::optional<Outcome> outcome = read_outcome(folder);
    const auto& timeout = recipe_.timeout_seconds;
    const bool has_more_time = outcome && outcome->verdict == Verdict::timed_out &&
                               assignment.recipe.timeout_seconds &&
                               (!timeout || timeout > assignment.recipe.timeout_seconds);
    if (!outcome || has_more_time) {
      past.unfinished.push_back(assignment.order);
      continue;
    }
    if (past.finished.empty()) {
      if (const auto file = changed_file(recipe_, fs::last_write_time(folder / outcome_file)))
        warn_(*file + " has changed since this study's first trial; --fresh starts the study again");
    }
    past.finished.push_back(*outcome);
  }
  return past;
}

std::set<std::string> Journal::run_ids() const { return run_ids_in(folder_); }

void Journal::note_goal(const Goal& goal) const {
  write_json(
      folder_ / goal_file,
      {{"maximize", goal.maximize}, {"at_least", maybe(goal.at_least)}, {"at_most", maybe(goal.at_most)}});
}

fs::path Journal::assign(const Order& order, const Slot& slot) const {
  fs::path folder = folder_of(order.number);
  std::error_code reported_below;
  fs::create_directories(folder, reported_below);
  json document = identity_of(recipe_, machine_);
  document.update({{"number", order.number},
                   {"params", order.params},
                   {"purpose", order.purpose},
                   {"again", order.again},
                   {"cutoff_seconds", maybe(order.cutoff_seconds)},
                   {"budget_seconds", maybe(order.budget_seconds)},
                   {"cores", maybe(order.cores)},
                   {"folder", recipe_.folder.string()},
                   {"timeout_seconds", maybe(recipe_.timeout_seconds)},
                   {"build_timeout_seconds", maybe(recipe_.build_timeout_seconds)},
                   {"repeats", recipe_.repeats},
                   {"warmup", recipe_.warmup},
                   {"slot", slot.index},
                   {"shared", slot.shared},
                   {"store", store_.string()}});
  write_json(folder / order_file, std::move(document));
  return folder;
}

void Journal::clear(const Slot& slot) const { fs::remove_all(slot_folder(folder_, slot)); }

std::vector<Record> read_records(const fs::path& store, const std::string& app, const base::Warn& warn) {
  std::vector<Record> records;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(store / "studies", absent)) {
    const std::string name = entry.path().filename();
    // Locks, and studies that --fresh has set aside, have a dot.
    if (!name.starts_with(folder_prefix(app)) || name.find('.') != std::string::npos) continue;
    try {
      if (auto record = read_record(entry.path(), app)) records.push_back(std::move(*record));
    } catch (const std::runtime_error& fault) {
      warn(fmt::format("a study is left out: {}", fault.what()));
    }
  }
  return records;
}

std::map<size_t, fs::path> trial_folders(const fs::path& study) {
  std::map<size_t, fs::path> folders;
  for (const auto& entry : fs::directory_iterator(study)) {
    if (const auto number = base::parse_number(entry.path().filename().string()); number && *number >= 1)
      folders[static_cast<size_t>(*number)] = entry.path();
  }
  return folders;
}

fs::path slot_folder(const fs::path& study, const Slot& slot) {
  return study / fmt::format("slot-{}", slot.index);
}

Assignment read_assignment(const fs::path& folder) {
  return read_json(folder / order_file, [](const json& from) {
    const json& limited = from.at("limited");
    return Assignment{
        {from.at("number"), from.at("params"), from.at("purpose"), from.at("again"),
         maybe(from.at("cutoff_seconds")), maybe(from.at("budget_seconds")), maybe(from.at("cores"))},
        {from.at("app"), from.at("folder").get<std::string>(), from.at("command"), from.at("build"),
         from.at("check"), from.at("environment"), maybe(from.at("timeout_seconds")),
         maybe(from.at("build_timeout_seconds")), from.at("repeats"), from.at("warmup"),
         decode_measure(from.at("objective")),
         limited.is_null() ? std::nullopt : std::optional(decode_measure(limited))},
        {from.at("slot"), from.at("shared")},
        from.at("machine"),
        from.at("store").get<std::string>()};
  });
}

std::optional<Outcome> read_outcome(const fs::path& folder) {
  if (!fs::exists(folder / outcome_file)) return std::nullopt;
  return read_json(folder / outcome_file, [&](const json& from) {
    const std::string output = from.at("output");
    return Outcome{read_assignment(folder).order,
                   verdict_named(from.at("verdict").get<std::string>()),
                   from.at("values"),
                   from.at("seconds"),
                   maybe(from.at("limited")),
                   from.at("spent_seconds"),
                   from.at("cores"),
                   from.at("detail"),
                   output.empty() ? "" : (folder / output).lexically_normal().string()};
  });
}

void note_run(const fs::path& folder, const std::string& id) {
  if (!(std::ofstream(folder / runs_file, std::ios::app) << id << '\n' << std::flush))
    throw base::Error("cannot write to " + folder.string());
}

void remove_outcome(const fs::path& folder) { fs::remove(folder / outcome_file); }

void write_outcome(const fs::path& folder, const Outcome& outcome) {
  write_json(folder / outcome_file,
             {{"verdict", name_of(outcome.verdict)},
              {"values", outcome.values},
              {"seconds", outcome.seconds},
              {"limited", maybe(outcome.limited)},
              {"spent_seconds", outcome.spent_seconds},
              {"cores", outcome.cores},
              {"detail", outcome.detail},
              {"output", fs::path(outcome.output).lexically_proximate(folder).string()}});
}

}  // namespace perfcast::study
