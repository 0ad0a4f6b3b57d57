#include "study/journal/journal.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <functional>
#include <iterator>
#include <set>

#include "base/amount.h"
#include "base/files.h"
#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "collector/store/folder.h"
#include "collector/store/paths.h"
#include "study/journal/keyed_hash.h"
#include "study/recipe/masking.h"

// An absent number is null.
template <>
struct nlohmann::adl_serializer<std::optional<double>> {
  static void to_json(json& to, const std::optional<double>& number) { to = number ? json(*number) : json(); }
  static void from_json(const json& from, std::optional<double>& number) {
    number = from.is_null() ? std::nullopt : std::optional(from.get<double>());
  }
};

namespace perfcast::study {

// A study's folder is named after its measures, so what format 1 lacks is left out where it is unused.
void to_json(nlohmann::json& to, const Measure& measure) {
  to = {{"pattern", measure.pattern}, {"feature", measure.feature}, {"across", measure.across}};
  if (!measure.json.empty()) to.update({{"json", measure.json}, {"key", measure.key}});
}

void from_json(const nlohmann::json& from, Measure& measure) {
  measure = {from.at("pattern"), from.at("feature"), from.at("across"), from.value("json", ""),
             from.value("key", "")};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TrialForecast, seconds, low, high, noise, memory_bytes,
                                                may_end_sooner, caveats)
NLOHMANN_JSON_SERIALIZE_ENUM(EtaTrust, {{EtaTrust::none, "none"},
                                        {EtaTrust::of_code, "of_code"},
                                        {EtaTrust::all, "all"}})
// Of these three, the members that every format has, and stores as they are.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, number, params, purpose, again, cutoff_seconds, budget_seconds,
                                   cores)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Goal, maximize, at_least, at_most)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, values, seconds, limited, spent_seconds, cores, detail)

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int journal_version = 2;
constexpr const char* order_file = "order.json";
constexpr const char* goal_file = "goal.json";
constexpr const char* runs_file = "runs";
constexpr const char* outdated_file = "outdated";
constexpr const char* secrets_variable = "PERFCAST_TRIAL_SECRETS";
constexpr size_t app_letters_shown = 40;

// What decides a configuration's result.
json identity_of(const Recipe& recipe, const std::string& machine) {
  json identity = {{"app", recipe.app},
                   {"machine", machine},
                   {"command", recipe.command},
                   {"build", recipe.build},
                   {"check", recipe.check},
                   {"environment", recipe.environment},
                   {"objective", recipe.objective},
                   {"limited", recipe.limited ? json(*recipe.limited) : json()}};
  if (recipe.second_objective) identity["second_objective"] = *recipe.second_objective;
  if (!recipe.success.empty()) identity["success"] = recipe.success;
  if (!recipe.bound_commands.empty()) identity["bound_commands"] = recipe.bound_commands;
  if (!recipe.otherwise.empty()) identity["otherwise"] = recipe.otherwise;
  return identity;
}

std::string folder_prefix(const std::string& app) {
  std::string name = app.substr(0, app_letters_shown);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return !std::isalnum(letter) && letter != '-'; }, '_');
  return name + "-";
}

// The study's folder counts from the store, so that the two can move together. A plain hash would let anyone
// who sees the name test guesses of a secret; only older versions made one of those.
fs::path study_folder(const Recipe& recipe, const std::string& machine, const fs::path& store) {
  const json identity = identity_of(recipe, machine);
  const std::string text = base::json_text(identity) + recipe.folder.lexically_relative(store).string();
  const auto named = [&](uint64_t key) {
    return store / collector::store_paths::studies / fmt::format("{}{:016x}", folder_prefix(recipe.app), key);
  };
  fs::path plain = named(base::stable_hash(text));
  if (identity == identity_of(masked(recipe), collector::Secrets().masked(machine)) || fs::exists(plain))
    return plain;
  return named(keyed_hash(own_key(store), text));
}

base::Error study_taken_over() {
  return base::Error("another command took over this study while this one was suspended",
                     "no trial is lost; the same command resumes the study");
}

template <typename Decode = std::identity>
auto read_json(const fs::path& path, Decode decode = {}) {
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
  base::write_file(path, base::json_text(document, 1));
}

std::vector<std::string> run_ids_of(const fs::path& trial) {
  std::ifstream file(trial / runs_file);
  return {std::istream_iterator<std::string>(file), {}};
}

std::set<std::string> run_ids_in(const fs::path& study, bool outdated = false) {
  std::set<std::string> ids;
  for (const auto& [number, folder] : trial_folders(study)) {
    if (is_outdated(folder) == outdated) std::ranges::copy(run_ids_of(folder), std::inserter(ids, ids.end()));
  }
  return ids;
}

std::optional<StudyRecord> read_record(const fs::path& study, const RecipeFilter& is_wanted) {
  StudyRecord record;
  for (const auto& [number, folder] : trial_folders(study)) {
    if (is_outdated(folder)) continue;
    record.runs_of_trials[number] = run_ids_of(folder);
    auto outcome = read_outcome(folder);
    if (!outcome) continue;
    if (record.outcomes.empty()) record.recipe = read_assignment(folder).recipe;
    if (!is_wanted(record.recipe)) return std::nullopt;
    record.outcomes.push_back(std::move(*outcome));
  }
  if (record.outcomes.empty()) return std::nullopt;
  if (!fs::exists(study / goal_file)) return record;
  Recipe& recipe = record.recipe;
  record.goal = read_json(study / goal_file, [&](const json& from) {
    Goal goal = from.get<Goal>();
    goal.wall_time = recipe.objective.is_wall_time();
    goal.has_second = recipe.second_objective.has_value();
    goal.maximize_second = from.value("maximize_second", false);
    recipe.objective.name = from.value("name", "");
    if (goal.has_second) recipe.second_objective->name = from.value("second_name", "");
    return goal;
  });
  return record;
}

// The lines and values that masking has changed, as they are.
json unmasked_parts(const Recipe& recipe, const base::Params& params) {
  const json real = identity_of(recipe, "");
  const json shown = identity_of(masked(recipe), "");
  json parts = json::object();
  for (const auto& [key, value] : real.items()) {
    if (value != shown[key]) parts[key] = value;
  }
  for (const auto& [name, value] : with_real_values(recipe, params)) {
    if (value != params.at(name)) parts["values"][name][params.at(name)] = value;
  }
  return parts;
}

Assignment decode_assignment(const json& from) {
  const json& limited = from.at("limited");
  Assignment assignment{
      from.get<Order>(),
      {from.at("app"), from.at("folder").get<std::string>(), from.at("command"), from.at("build"),
       from.at("check"), from.at("environment"), from.at("timeout_seconds").get<std::optional<double>>(),
       from.at("build_timeout_seconds").get<std::optional<double>>(), from.at("repeats"), from.at("warmup"),
       from.at("objective").get<Measure>(),
       limited.is_null() ? std::nullopt : std::optional(limited.get<Measure>()),
       from.value("study_file", "")},
      {from.at("slot"), from.at("shared")},
      from.at("machine"),
      from.at("store").get<std::string>()};
  assignment.order.closeness = from.value("closeness", std::optional<double>());
  assignment.order.eta = from.value("eta", EtaTrust::none);
  assignment.recipe.progress = from.value("progress", "");
  assignment.recipe.total = from.value("total", "");
  assignment.recipe.bound_commands = from.value("bound_commands", Variables());
  assignment.recipe.success = from.value("success", std::vector<int>());
  if (from.contains("second_objective"))
    assignment.recipe.second_objective = from["second_objective"].get<Measure>();
  assignment.recipe.conditional = from.value("conditional", std::set<std::string>());
  assignment.recipe.otherwise = from.value("otherwise", Variables());
  return assignment;
}

void mark_outdated(const fs::path& trial, bool outdated) {
  if (!outdated)
    fs::remove(trial / outdated_file);
  else if (!fs::exists(trial / outdated_file))
    base::write_file(trial / outdated_file, "");
}

}  // namespace

Journal::Journal(const fs::path& store, const Recipe& recipe, const std::string& machine, bool fresh,
                 const base::Warn& warn)
    : recipe_(recipe),
      machine_(machine),
      store_(fs::weakly_canonical(fs::absolute(store))),
      warn_(warn),
      inputs_(recipe_, store_) {
  std::error_code failure = collector::make_store(store_);
  folder_ = failure ? store_ : study_folder(recipe, machine, store_);
  if (!failure) fs::create_directories(folder_, failure);
  const auto say_who = [&](const std::string& who) { warn("another command is running this study; " + who); };
  if (!failure) failure = lock_.emplace(folder_.string() + ".lock", say_who).failure();
  if (!failure && fresh && !fs::is_empty(folder_)) {
    fs::rename(folder_, fmt::format("{}.before-{}", folder_.string(), base::new_run_id()), failure);
    if (!failure) fs::create_directory(folder_, failure);
  }
  if (failure)
    throw base::Error(fmt::format("cannot write to {}: {}", folder_.string(), failure.message()),
                      "choose another store with --store");
}

void Journal::check_lock() const {
  if (!lock_->is_held()) throw study_taken_over();
}

// Stand-ins are the same for other secrets, and this tells them apart.
std::string Journal::seal_of(const base::Params& params) const {
  const base::Params real = with_real_values(recipe_, params);
  return real == params ? "" : fmt::format("{:016x}", keyed_hash(own_key(store_), base::json_text(real)));
}

fs::path Journal::folder_of(size_t number) const { return folder_ / std::to_string(number); }

Past Journal::past() const {
  Past past;
  std::vector<TrialInputs::Trial> trials;
  std::vector<std::pair<Assignment, std::optional<Outcome>>> entries;
  for (const auto& [number, folder] : trial_folders(folder_)) {
    past.last_number = number;
    if (!fs::exists(folder / order_file)) continue;
    const json order = read_json(folder / order_file);
    Assignment assignment = read_assignment(folder);
    base::Params& params = assignment.order.params;
    const bool is_old = !order.contains("seal");
    if (is_old) params = with_stand_ins(recipe_, order["params"]);
    if (!is_old && order["seal"] != seal_of(params)) {
      mark_outdated(folder, true);
      continue;
    }
    std::optional<Outcome> outcome = read_outcome(folder);
    if (outcome) outcome->order = assignment.order;
    trials.push_back({folder, params,
                      outcome && outcome->verdict == Verdict::ok && !assignment.order.closeness, !is_old,
                      folder / (outcome ? outcome_file : order_file)});
    entries.emplace_back(std::move(assignment), std::move(outcome));
  }
  const std::map<fs::path, std::string> changed = inputs_.changed(trials);
  std::map<std::string, size_t> news;
  for (const auto& [assignment, outcome] : entries) {
    const fs::path folder = folder_of(assignment.order.number);
    const bool outdated = changed.contains(folder);
    if (outdated && outcome && !is_outdated(folder)) ++news[changed.at(folder)];
    mark_outdated(folder, outdated);
    if (outdated) continue;
    const auto& timeout = recipe_.timeout_seconds;
    const bool has_more_time = outcome && outcome->verdict == Verdict::timed_out &&
                               assignment.recipe.timeout_seconds &&
                               (!timeout || timeout > assignment.recipe.timeout_seconds);
    const bool has_new_pattern =
        assignment.order.closeness &&
        (assignment.recipe.progress != recipe_.progress || assignment.recipe.total != recipe_.total);
    if (!outcome || has_more_time || has_new_pattern)
      past.unfinished.push_back(assignment.order);
    else
      past.finished.push_back(*outcome);
  }
  for (const auto& [file, count] : news) {
    warn_(fmt::format("{} has changed, so {} set aside", file,
                      base::counted(count, "earlier trial is", "earlier trials are")));
  }
  return past;
}

std::set<std::string> Journal::run_ids() const { return run_ids_in(folder_); }

void Journal::note_goal(const Goal& goal) const {
  json document = goal;
  document.update({{"maximize_second", goal.maximize_second},
                   {"name", recipe_.objective.name},
                   {"second_name", recipe_.second_objective.value_or(Measure()).name}});
  write_json(folder_ / goal_file, std::move(document));
}

fs::path Journal::assign(const Order& order, const Slot& slot) const {
  fs::path folder = folder_of(order.number);
  std::error_code reported_below;
  check_lock();
  // Of two drivers, only one can make the folder.
  if (!fs::create_directories(folder, reported_below) && !reported_below) throw study_taken_over();
  inputs_.note(folder, order.params);
  json document = identity_of(masked(recipe_), collector::Secrets().masked(machine_));
  document.update(json(order));
  document.update({{"study_file", recipe_.file.string()},
                   {"closeness", order.closeness},
                   {"eta", order.eta},
                   {"progress", recipe_.progress},
                   {"total", recipe_.total},
                   {"seal", seal_of(order.params)},
                   {"masked", !secrets_for(order).empty()},
                   {"folder", recipe_.folder.string()},
                   {"timeout_seconds", recipe_.timeout_seconds},
                   {"build_timeout_seconds", recipe_.build_timeout_seconds},
                   {"repeats", recipe_.repeats},
                   {"warmup", recipe_.warmup},
                   {"conditional", recipe_.conditional},
                   {"slot", slot.index},
                   {"shared", slot.shared},
                   {"store", store_.string()}});
  write_json(folder / order_file, std::move(document));
  return folder;
}

Variables Journal::secrets_for(const Order& order) const {
  const json parts = unmasked_parts(recipe_, order.params);
  if (parts.empty()) return {};
  return {{secrets_variable, base::json_text(parts)}};
}

void Journal::clear(const Slot& slot) const {
  check_lock();
  fs::remove_all(slot_folder(folder_, slot));
}

std::set<std::string> outdated_run_ids(const fs::path& store, const std::string& app) {
  std::set<std::string> ids;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(store / collector::store_paths::studies, absent)) {
    if (entry.is_directory(absent) && entry.path().filename().string().starts_with(folder_prefix(app)))
      ids.merge(run_ids_in(entry, true));
  }
  return ids;
}

size_t drop_outdated(std::vector<base::Run>& runs, const fs::path& store, const std::string& app) {
  return std::erase_if(
      runs, [ids = outdated_run_ids(store, app)](const base::Run& run) { return ids.contains(run.id); });
}

std::vector<StudyRecord> read_records(const fs::path& store, const std::string& app, const base::Warn& warn,
                                      const RecipeFilter& only) {
  const auto is_wanted = [&](const Recipe& recipe) { return recipe.app == app && (!only || only(recipe)); };
  std::vector<StudyRecord> records;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(store / collector::store_paths::studies, absent)) {
    const std::string name = entry.path().filename();
    // Locks, and studies that --fresh has set aside, have a dot.
    if (!name.starts_with(folder_prefix(app)) || name.find('.') != std::string::npos) continue;
    try {
      if (auto record = read_record(entry.path(), is_wanted)) records.push_back(std::move(*record));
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

std::optional<std::string> machine_of_jobs(const fs::path& folder) {
  const fs::path file = folder / machine_file;
  return fs::exists(file) ? std::optional(base::read_file(file)) : std::nullopt;
}

bool is_outdated(const fs::path& folder) { return fs::exists(folder / outdated_file); }

Assignment read_assignment(const fs::path& folder) {
  return read_json(folder / order_file, [](const json& from) {
    Assignment assignment = decode_assignment(from);
    if (from.contains("seal")) return assignment;
    // Older versions stored secrets.
    assignment.order.params = masked(assignment.recipe, assignment.order.params);
    assignment.recipe = masked(assignment.recipe);
    assignment.machine = collector::Secrets().masked(assignment.machine);
    return assignment;
  });
}

void mask_stored_order(const fs::path& folder) {
  json order = read_json(folder / order_file);
  const Assignment shown = read_assignment(folder);
  mask_printed(folder, secrets_of(decode_assignment(order).recipe).distinctive());
  order.update(identity_of(shown.recipe, shown.machine));
  // Values that all read *** can no longer be told apart, so the trial is not resumed from.
  if (order["params"] != shown.order.params) order["seal"] = "unknown";
  order["params"] = shown.order.params;
  write_json(folder / order_file, std::move(order));
}

Assignment take_assignment(const fs::path& folder) {
  const char* given = std::getenv(secrets_variable);
  const json parts = json::parse(given ? given : "{}", nullptr, false);
  unsetenv(secrets_variable);
  return read_json(folder / order_file, [&](json from) {
    if (!from.value("masked", false)) return decode_assignment(from);
    if (!parts.is_object() || parts.empty()) {
      throw base::Error(folder.string() + " needs its study's secrets, which are not stored",
                        "run the study's own command, such as: perfcast sweep STUDY");
    }
    from.update(parts);
    Assignment assignment = decode_assignment(from);
    if (parts.contains("values")) parts["values"].get_to(assignment.recipe.real_values);
    return assignment;
  });
}

std::optional<Outcome> read_outcome(const fs::path& folder) {
  if (!fs::exists(folder / outcome_file)) return std::nullopt;
  return read_json(folder / outcome_file, [&](const json& from) {
    Outcome outcome = from.get<Outcome>();
    const std::string output = from.at("output");
    if (!output.empty()) outcome.output = (folder / output).lexically_normal();
    // Older versions said it only in words.
    outcome.at_batch_limit = from.value("at_batch_limit", outcome.detail.ends_with("Slurm's time limit"));
    outcome.second_values = from.value("second_values", std::vector<double>());
    if (from.contains("eta_held")) outcome.eta_held = from["eta_held"].get<bool>();
    if (from.contains("forecast")) outcome.forecast = from["forecast"].get<TrialForecast>();
    outcome.order = read_assignment(folder).order;
    outcome.verdict = verdict_named(from.at("verdict").get<std::string>());
    return outcome;
  });
}

void note_run(const fs::path& folder, const std::string& id) {
  if (!(std::ofstream(folder / runs_file, std::ios::app) << id << '\n' << std::flush))
    throw base::Error("cannot write to " + folder.string());
}

void remove_outcome(const fs::path& folder) { fs::remove(folder / outcome_file); }

void write_outcome(const fs::path& folder, const Outcome& outcome) {
  json document = outcome;
  document["verdict"] = name_of(outcome.verdict);
  document["second_values"] = outcome.second_values;
  if (outcome.eta_held) document["eta_held"] = *outcome.eta_held;
  if (outcome.forecast) document["forecast"] = *outcome.forecast;
  document["at_batch_limit"] = outcome.at_batch_limit;
  document["output"] = fs::path(outcome.output).lexically_proximate(folder).string();
  write_json(folder / outcome_file, std::move(document));
}

}  // namespace perfcast::study
