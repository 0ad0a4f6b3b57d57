#include "collector/store/import.h"

#include <fmt/format.h>

#include <unordered_map>
#include <utility>

#include "base/number.h"
#include "base/words.h"
#include "collector/command/secrets.h"
#include "collector/formats/hyperfine.h"
#include "collector/store/folder.h"
#include "collector/store/store.h"

namespace perfcast::collector {
namespace {

// Unpacked at once, and added in one transaction: about 250 MB. A run itself counts as three.
constexpr size_t values_in_a_batch = 2'000'000;

// hyperfine's CSV has a prefix that its JSON lacks.
std::string plain_name(const std::string& name) {
  return base::in_lower_case(name.substr(name.starts_with(hyperfine_prefix) ? hyperfine_prefix.size() : 0));
}

void respell(PackedRuns& rows, const std::set<std::string>& known) {
  const std::set<std::string> given = rows.parameter_names();
  std::unordered_map<std::string, std::string> spellings;
  for (const std::string& spelling : known) {
    if (!given.contains(spelling)) spellings.emplace(plain_name(spelling), spelling);
  }
  std::unordered_map<std::string, std::string> renamed;
  for (const std::string& name : given) {
    if (known.contains(name)) continue;
    if (const auto spelling = spellings.extract(plain_name(name))) renamed[name] = spelling.mapped();
  }
  if (renamed.empty()) return;
  rows.update([&](base::Run& row) {
    base::Params params;
    for (auto& [name, value] : row.params)
      params[renamed.contains(name) ? renamed[name] : name] = std::move(value);
    row.params = std::move(params);
  });
}

std::string key_without(const base::Run& run, const std::set<std::string>& left_out) {
  const bool is_bound = base::was_cut_short(run);
  std::string key =
      fmt::format("{}{}", is_bound ? ">" : "", is_bound || run.status == base::Status::ok ? *run.seconds : 0);
  for (const auto& [name, value] : run.params) {
    if (value.empty() || left_out.contains(name)) continue;
    const auto number = base::parse_number(value);
    ((key += '\0') += name) += '\0';
    key += number ? fmt::to_string(*number) : value;
  }
  return key;
}

// Pairs rows with stored runs, each at most once.
std::vector<bool> known_rows(const Imported& file, const std::vector<base::Run>& stored) {
  std::vector<bool> known(file.runs.size());
  std::vector<bool> taken(stored.size());
  // Of those that are still single. A stored run with no key takes no part.
  const auto pair_by = [&](const std::function<std::string(const base::Run&)>& key_of_row,
                           const std::function<std::optional<std::string>(const base::Run&)>& key_of_stored) {
    std::unordered_map<std::string, std::vector<size_t>> single;
    for (size_t i = 0; i < stored.size(); ++i) {
      if (const auto key = taken[i] ? std::nullopt : key_of_stored(stored[i])) single[*key].push_back(i);
    }
    for (size_t i = 0; i < known.size() && !single.empty(); ++i) {
      const auto found = known[i] ? single.end() : single.find(key_of_row(file.runs.at(i)));
      if (found == single.end()) continue;
      known[i] = taken[found->second.back()] = true;
      found->second.pop_back();
      if (found->second.empty()) single.erase(found);
    }
  };
  pair_by(row_key, row_key);

  // A file that has no place for lower bounds shows them as failures.
  pair_by(row_key, [](const base::Run& run) -> std::optional<std::string> {
    if (!base::was_cut_short(run)) return std::nullopt;
    return row_key({.status = base::Status::failed, .params = run.params});
  });

  // The same file was read before, with other columns as its parameters.
  const std::set<std::string> given = file.runs.parameter_names();
  const auto key = [&](const base::Run& run) { return key_without(run, file.side_names); };
  pair_by(key, [&](const base::Run& run) -> std::optional<std::string> {
    const auto differs = [&](const std::string& name) {
      return run.params.contains(name) != given.contains(name);
    };
    if (!run.command.empty() || std::ranges::none_of(file.side_names, differs)) return std::nullopt;
    return key(run);
  });
  return known;
}

}  // namespace

std::string row_key(const base::Run& run) { return key_without(run, {}); }

size_t import_runs(Imported file, const std::string& app, const std::string& machine,
                   const std::filesystem::path& store_folder, const base::Warn& warn) {
  const std::error_code failure = make_store(store_folder);
  if (failure) throw base::Error(fmt::format("cannot make {}: {}", store_folder.string(), failure.message()));
  Store store(store_folder, warn);
  std::vector<base::Run> stored = store.runs({app, machine});
  respell(file.runs, base::parameter_names(stored));
  file.runs.update(mask_secrets);
  const std::vector<bool> known = known_rows(file, std::exchange(stored, {}));

  const double now = base::seconds_since_1970();
  std::vector<base::Run> batch;
  size_t values = 0;
  for (size_t i = 0; i < known.size(); ++i) {
    if (known[i]) continue;
    base::Run& run = batch.emplace_back(file.runs.at(i));
    run.id = base::new_run_id();
    run.app = app;
    run.machine = machine;
    run.started = now;
    values += 3 + run.params.size();
    if (values < values_in_a_batch) continue;
    store.add(batch);
    batch.clear();
    values = 0;
  }
  store.add(batch);
  return std::count(known.begin(), known.end(), false);
}

}  // namespace perfcast::collector
