#include "study/recipe/inputs.h"

#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "study/recipe/named_files.h"

namespace perfcast::study {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr const char* inputs_file = "inputs.json";
constexpr const char* changes_file = "changes.json";
// Up to here a file is known by its bytes, so that a copy or a checkout is the same file.
constexpr uintmax_t largest_hashed_file = 64 << 20;
// A data set may have millions of files, and is looked at for each trial.
constexpr size_t most_files_of_a_folder = 2000;

std::string file_stamp(const fs::path& file) {
  std::error_code absent;
  const auto time = fs::last_write_time(file, absent);
  return absent ? "" : fmt::format("{} {}", fs::file_size(file, absent), time.time_since_epoch().count());
}

// Sizes and times. Empty where there is no such file or folder.
std::string stamp_of(const fs::path& path) {
  std::error_code failure;
  if (!fs::is_directory(path, failure)) return file_stamp(path);
  uint64_t sum = 0;
  size_t files = 0;
  for (fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, failure),
       end;
       !failure && entry != end && files < most_files_of_a_folder; entry.increment(failure)) {
    const std::string name = entry->path().filename();
    if (std::error_code unknown; name.starts_with('.') || name == "__pycache__" || name.ends_with(".o")) {
      entry.disable_recursion_pending();
    } else if (++files; entry->is_regular_file(unknown)) {
      sum += base::stable_hash(entry->path().lexically_relative(path).string() + file_stamp(*entry));
    }
  }
  return fmt::format("{:016x}", sum);
}

// Null where a trial has no such file.
json read_note(const fs::path& file) {
  const json note = json::parse(std::ifstream(file), nullptr, false);
  return note.is_object() ? note : json();
}

std::set<std::string> outputs_of(const std::vector<TrialInputs::Trial>& trials) {
  std::map<std::pair<std::string, std::string>, int> margins;  // by step and file
  for (const TrialInputs::Trial& trial : trials) {
    const json inputs = read_note(trial.folder / inputs_file);
    const json changes = read_note(trial.folder / changes_file);
    for (const auto& [step, names] : changes.items()) {
      for (const auto& [name, fingerprint] : inputs.items()) {
        const bool changed = std::find(names.begin(), names.end(), name) != names.end();
        // One that failed may not have come to write.
        margins[{step, name}] += changed ? 1 : trial.ok ? -1 : 0;
      }
    }
  }
  std::set<std::string> outputs;
  for (const auto& [place, margin] : margins) {
    if (margin > 0) outputs.insert(place.second);
  }
  return outputs;
}

}  // namespace

std::string TrialInputs::fingerprint(const std::string& name) const {
  const fs::path path = recipe_.folder / name;
  std::string stamp = stamp_of(path);
  std::error_code no_file;
  if (fs::file_size(path, no_file) > largest_hashed_file) return stamp;
  const auto [known, is_new] = hashes_.try_emplace(fmt::format("{} {}", stamp, name), stamp);
  try {
    if (is_new) known->second = fmt::format("{:016x}", base::stable_hash(base::read_file(path)));
  } catch (const base::Error&) {
    return stamp;
  }
  return known->second;
}

void TrialInputs::note(const fs::path& trial, const base::Params& params) const {
  json fingerprints = json::object();
  for (const std::string& name : named_files(recipe_, params, store_)) fingerprints[name] = fingerprint(name);
  if (!fingerprints.empty()) base::write_file(trial / inputs_file, base::json_text(fingerprints, 1));
}

std::map<fs::path, std::string> TrialInputs::changed(const std::vector<Trial>& trials) const {
  const std::set<std::string> outputs = outputs_of(trials);
  // Older versions noted no inputs. Whatever their trials wrote is older than the last of their folders.
  fs::file_time_type old_end = fs::file_time_type::min();
  for (const Trial& trial : trials) {
    if (!trial.has_notes) old_end = std::max(old_end, fs::last_write_time(trial.last_file));
  }
  std::map<std::string, std::string> now;
  std::map<fs::path, std::string> outdated;
  for (const Trial& trial : trials) {
    if (!trial.has_notes) {
      for (const std::string& name : named_files(recipe_, trial.params, store_)) {
        std::error_code absent;
        if (!outputs.contains(name) && fs::last_write_time(recipe_.folder / name, absent) > old_end)
          outdated.try_emplace(trial.folder, name);
      }
    }
    const json inputs = read_note(trial.folder / inputs_file);
    // They were listed, or came to exist, only after the trial.
    for (const std::string& name : listed_inputs(recipe_, trial.params)) {
      std::error_code absent;
      if (!inputs.contains(name) &&
          fs::last_write_time(recipe_.folder / name, absent) > fs::last_write_time(trial.last_file))
        outdated.try_emplace(trial.folder, name);
    }
    const std::set<std::string> excluded = excluded_inputs(recipe_, trial.params);
    for (const auto& [name, then] : inputs.items()) {
      if (outputs.contains(name) || excluded.contains(name)) continue;
      if (!now.contains(name)) now[name] = fingerprint(name);
      // With an input gone, no trial could run again.
      if (!now[name].empty() && then != now[name]) outdated.try_emplace(trial.folder, name);
    }
  }
  return outdated;
}

ChangeWatch::ChangeWatch(fs::path trial, fs::path study_folder)
    : trial_(std::move(trial)), study_folder_(std::move(study_folder)) {
  const json inputs = read_note(trial_ / inputs_file);
  for (const auto& [name, fingerprint] : inputs.items()) stamps_[name] = stamp_of(study_folder_ / name);
}

std::set<std::string> ChangeWatch::changes() const {
  std::set<std::string> names;
  for (const auto& [name, stamp] : stamps_) {
    if (stamp_of(study_folder_ / name) != stamp) names.insert(name);
  }
  return names;
}

ChangeWatch::~ChangeWatch() {
  try {
    if (stamps_.empty()) return;
    json note = {{"trial", changes()}};
    if (by_build_) note["build"] = *by_build_;
    base::write_file(trial_ / changes_file, base::json_text(note, 1));
  } catch (const std::exception&) {
    return;  // At worst, an output is taken for an input and the trial runs again.
  }
}

}  // namespace perfcast::study
