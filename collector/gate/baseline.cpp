#include "collector/gate/baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/files.h"
#include "base/text.h"
#include "collector/gate/baseline_file.h"
#include "collector/store/folder.h"
#include "collector/store/paths.h"
#include "collector/store/store.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view baseline_ending = ".json";

bool is_same_job(const base::Run& one, const base::Run& other) {
  return one.app == other.app && one.params == other.params;
}

std::string job_text(const base::Run& run) {
  std::string text = run.app;
  for (const auto& [name, value] : run.params) text += fmt::format(" {}={}", name, value);
  return text;
}

}  // namespace

bool names_baseline_file(const std::string& name) {
  return base::in_lower_case(name).ends_with(baseline_ending) || name.starts_with('/') ||
         name.starts_with("./") || name.starts_with("../");
}

Baseline::Baseline(fs::path store, std::string name)
    : store_(std::move(store)), name_(std::move(name)), file_(name_) {
  if (!names_baseline_file(name_)) {
    if (std::ranges::any_of(file_, [](const fs::path& part) { return part.empty() || part == ".."; }))
      throw base::BadInput(name_ + " is no name for a baseline",
                           "give one like main, or a file like base.json");
    file_ = store_ / store_paths::baselines / (name_ + std::string(baseline_ending));
  }
  samples();  // A fault in it is told before any job runs.
}

std::vector<Sample> Baseline::samples() const {
  std::error_code absent;
  if (fs::is_directory(file_, absent)) throw base::BadInput(file_.string() + " is a folder, and no baseline");
  return fs::is_regular_file(file_, absent) ? read_baseline_file(file_) : std::vector<Sample>();
}

void Baseline::throw_absent() const {
  const fs::path folder = store_ / store_paths::baselines;
  std::set<std::string> names;
  std::error_code absent;
  for (const auto& entry : fs::recursive_directory_iterator(folder, absent)) {
    if (entry.path().extension() == baseline_ending)
      names.insert(entry.path().lexically_relative(folder).replace_extension());
  }
  throw base::BadInput(
      fmt::format("there is no baseline {}", name_),
      fmt::format("save it with: perfcast diff --save-baseline {} -- COMMAND{}{}", base::shell_word(name_),
                  names.empty() ? "" : "; the store has: ", fmt::join(names, ", ")));
}

Sample Baseline::sample_like(const base::Run& run) const {
  std::set<std::string> jobs;
  std::set<std::string> machines;
  for (const Sample& sample : samples()) {
    const base::Run& saved = sample.typical.run;
    jobs.insert(job_text(saved));
    if (!is_same_job(saved, run)) continue;
    if (saved.machine == run.machine) return sample;
    machines.insert(saved.machine);
  }
  if (jobs.empty()) throw_absent();
  if (machines.empty())
    throw base::BadInput(fmt::format("baseline {} has no runs of {}", name_, job_text(run)),
                         fmt::format("choose with --app and --param; it has: {}", fmt::join(jobs, ", ")));
  throw base::BadInput(
      fmt::format("baseline {} has {} on {}, and not on {}", name_, job_text(run),
                  fmt::join(machines, " and "), run.machine),
      "run both builds here with --against, or give machines that are alike one name with --machine");
}

void Baseline::save(const Sample& sample, Clock clock, const base::Warn& warn) const {
  if (const std::string fault = fault_in(sample, clock); !fault.empty())
    throw base::Error(fault + ", so no baseline is saved");
  if (std::error_code failure; !names_baseline_file(name_)) {
    std::ignore = make_store(store_);
    fs::create_directories(file_.parent_path(), failure);
    if (failure)
      throw base::Error(fmt::format("cannot make {}: {}", file_.parent_path().string(), failure.message()));
  }
  const Store turn(store_, warn);  // Its lock keeps two jobs that save at once from losing a sample.
  std::vector<Sample> all = samples();
  const base::Run& run = sample.typical.run;
  const auto old = std::ranges::find_if(all, [&](const Sample& saved) {
    return is_same_job(saved.typical.run, run) && saved.typical.run.machine == run.machine;
  });
  if (old != all.end()) {
    if (old->typical.run.command != run.command)
      warn(fmt::format(
          "this replaces another command of {} in baseline {}; to keep both, give --app or --param",
          job_text(run), name_));
    all.erase(old);
  }
  all.push_back(sample);
  base::write_file(file_, baseline_text(all));
}

}  // namespace perfcast::collector
