#include "study/journal/stored_studies.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "collector/store/owner.h"
#include "collector/store/paths.h"
#include "study/journal/journal.h"
#include "study/journal/ticket.h"

namespace perfcast::study {
namespace {

namespace fs = std::filesystem;

std::optional<StoredStudy> study_in(const fs::path& folder) {
  for (const auto& [number, trial] : trial_folders(folder)) {
    try {
      const Assignment assignment = read_assignment(trial);
      // On Slurm an order names a partition, and the runs name the nodes' kind.
      return StoredStudy{folder, assignment.recipe.app, machine_of_jobs(folder).value_or(assignment.machine)};
    } catch (const base::Error&) {
      continue;  // Its driver was killed before the order was whole.
    }
  }
  return std::nullopt;
}

fs::path lock_of(const fs::path& study) { return study.string() + ".lock"; }

bool is_driven(const fs::path& study) {
  std::error_code absent;
  const fs::path owner = fs::read_symlink(lock_of(study), absent);
  return !absent && collector::presence_of(owner) != collector::Presence::gone;
}

// Empty for one that has not ended. It holds times to the nanosecond, which tell any two trials apart.
std::string outcome_text(const fs::path& trial) {
  return fs::exists(trial / outcome_file) ? base::read_file(trial / outcome_file) : "";
}

// Where the trials of `from` go: to the same name, unless a number is taken by another trial there.
fs::path place_for(const fs::path& from, const fs::path& same_name) {
  for (const auto& [number, trial] : trial_folders(from)) {
    const fs::path twin = same_name / trial.filename();
    const std::string outcome = outcome_text(trial);
    if (!outcome.empty() && fs::exists(twin) && outcome_text(twin) != outcome)
      return fmt::format("{}.from-{:016x}", same_name.string(), base::stable_hash(outcome));
  }
  return same_name;
}

// fs::copy would keep the other store's modes, whatever the umask.
void copy_as_new(const fs::path& from, const fs::path& to) {
  if (fs::is_symlink(from)) return fs::copy_symlink(from, to);
  if (fs::is_directory(from)) {
    fs::create_directory(to);
    for (const auto& entry : fs::directory_iterator(from)) copy_as_new(entry, to / entry.path().filename());
    return;
  }
  fs::copy_file(from, to);
  const bool runs = (fs::status(from).permissions() & fs::perms::owner_exec) != fs::perms::none;
  const fs::perms allowed = fs::status(to.parent_path()).permissions();
  fs::permissions(to, allowed & static_cast<fs::perms>(runs ? 0777 : 0666));
}

void copy_trials(const std::vector<fs::path>& trials, const fs::path& to) {
  fs::create_directories(to);
  const collector::StoreLock lock(lock_of(to));
  for (const auto& entry : fs::directory_iterator(trials.front().parent_path())) {
    const fs::path copy = to / entry.path().filename();
    if (entry.is_regular_file() && !fs::exists(copy)) base::write_file(copy, base::read_file(entry));
  }
  const fs::path draft = to / "merging";
  for (const fs::path& trial : trials) {
    if (fs::exists(to / trial.filename())) continue;
    fs::remove_all(draft);
    copy_as_new(trial, draft);
    mask_stored_order(draft);
    fs::rename(draft, to / trial.filename());
  }
}

}  // namespace

std::vector<StoredStudy> stored_studies(const fs::path& store, const collector::Selection& selection) {
  std::vector<StoredStudy> studies;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(store / collector::store_paths::studies, absent)) {
    const auto study = entry.is_directory(absent) ? study_in(entry) : std::nullopt;
    if (study && study->app == selection.app.value_or(study->app) &&
        study->machine == selection.machine.value_or(study->machine))
      studies.push_back(*study);
  }
  std::ranges::sort(studies, {}, &StoredStudy::folder);
  return studies;
}

void check_idle(const StoredStudy& study) {
  if (is_driven(study.folder)) {
    throw base::Error(fmt::format("a command is running a study of {}", study.app),
                      fmt::format("let it end or stop it; if it died on another node, remove {}",
                                  lock_of(study.folder).string()));
  }
  for (const auto& [number, trial] : trial_folders(study.folder)) {
    if (const auto ticket = Ticket::found_in(trial); ticket && outcome_text(trial).empty()) {
      throw base::Error(
          fmt::format("the batch job {} may still run for a study of {}", ticket->name(), study.app),
          fmt::format("let it end; or cancel it, and remove {}", trial.string()));
    }
  }
}

void remove_study(const StoredStudy& study) {
  check_idle(study);
  const fs::path trash = study.folder.parent_path().parent_path() / collector::store_paths::trash;
  try {
    const collector::StoreLock lock(lock_of(study.folder));
    fs::create_directory(trash);
    fs::rename(study.folder, trash / base::new_run_id());
  } catch (const fs::filesystem_error& fault) {
    throw base::Error(fmt::format("cannot remove {}: {}", study.folder.string(), fault.code().message()));
  }
  std::error_code left_for_the_next;
  fs::remove_all(trash, left_for_the_next);
}

collector::Merged merge_studies(const fs::path& other, const fs::path& store, bool dry_run) {
  collector::Merged merged;
  for (const StoredStudy& study : stored_studies(other, {})) {
    const fs::path same_name = store / collector::store_paths::studies / study.folder.filename();
    try {
      const fs::path to = place_for(study.folder, same_name);
      std::vector<fs::path> missing;
      for (const auto& [number, trial] : trial_folders(study.folder)) {
        if (!outcome_text(trial).empty() && !fs::exists(to / trial.filename())) missing.push_back(trial);
      }
      if (!missing.empty() && is_driven(to)) {
        merged.left.push_back(fmt::format("a command is running {}", to.string()));
        continue;
      }
      if (to != same_name) {
        merged.clashes.push_back(fmt::format(
            "a study of {} has other trials in each store; the other's are in {}", study.app, to.string()));
      }
      if (!missing.empty() && !dry_run) copy_trials(missing, to);
      ++(missing.empty() ? merged.known : merged.added);
    } catch (const base::Error& fault) {
      merged.left.emplace_back(fault.what());
    } catch (const fs::filesystem_error& fault) {
      merged.left.push_back(fmt::format("cannot copy {}: {}", study.folder.string(), fault.code().message()));
    }
  }
  return merged;
}

}  // namespace perfcast::study
