#include "collector/job/step_log.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>

#include "base/files.h"
#include "base/text.h"
#include "collector/command/naming.h"
#include "instrument/trace/step_log.h"
#include "instrument/trace/utilities.h"

namespace perfcast::collector {
namespace {

using Event = trace::StepRecord::Event;

// A program that ran more often is one row.
constexpr unsigned most_single_runs = 16;
// Of the job's time. A utility such as `cp` that took less is left out.
constexpr double least_utility_share = 0.01;
constexpr size_t most_rows = 100;
constexpr const char* missing_program = "a command that was not found";

// `env` by itself only prints.
bool is_utility(const std::string& app) { return trace::is_utility(app) || trace::is_wrapper(app); }

struct ProgramRun {
  std::string app;  // empty where it could not start
  double start = 0;
  double end = 0;  // 0 where its shell never waited for it
  bool has_failed = false;
};

// With the subcommand, for the tools that scripts call for each of their steps.
std::string name_of(const std::vector<std::string>& words) {
  const std::string app = default_app(words);
  const auto own = std::ranges::find(
      words, app, [](const std::string& word) { return std::filesystem::path(word).filename().string(); });
  const bool has_subcommand =
      words.end() - own > 1 && !own[1].starts_with('-') &&
      trace::is_listed(app, " gmx gmx_mpi gmx_d gmx_mpi_d samtools bcftools bedtools bwa gatk salmon qiime ");
  return has_subcommand ? app + " " + own[1] : app;
}

std::vector<ProgramRun> program_runs(std::string_view log, double now, bool was_cut_short) {
  std::vector<ProgramRun> runs;
  std::map<int32_t, size_t> running;
  for (trace::StepRecord record; log.size() >= sizeof record;) {
    std::memcpy(&record, log.data(), sizeof record);
    const std::vector<std::string> words = base::split(log.substr(sizeof record, record.word_bytes), '\0');
    log.remove_prefix(std::min(sizeof record + record.word_bytes, log.size()));
    const double seconds = 1e-9 * static_cast<double>(record.ns);
    if (record.event <= Event::own_start && !words.empty()) {
      running[record.process] = runs.size();
      runs.push_back({name_of(words), seconds, was_cut_short || record.event == Event::own_start ? now : 0});
    } else if (const auto ended = running.extract(record.process)) {
      ProgramRun& run = runs[ended.mapped()];
      run.end = seconds;
      run.has_failed = record.event >= Event::failed_end;
      if (record.event == Event::failed_start) run.app.clear();
    } else if (record.event == Event::not_found) {
      runs.push_back({missing_program, seconds, seconds, true});
    }
  }
  std::erase_if(runs, [](const ProgramRun& run) { return run.app.empty() || run.end == 0; });
  std::ranges::stable_sort(runs, {}, &ProgramRun::start);
  return runs;
}

// As `tee` does, which only waits for the step that feeds it.
void drop_utilities_beside_steps(std::vector<ProgramRun>& runs) {
  std::map<double, double> reach;  // the latest end among the steps that had started by then
  double latest = 0;
  for (const ProgramRun& run : runs) {
    if (!is_utility(run.app)) reach[run.start] = latest = std::max(latest, run.end);
  }
  std::erase_if(runs, [&](const ProgramRun& run) {
    const double middle = (run.start + run.end) / 2;
    const auto after = reach.upper_bound(middle);
    return is_utility(run.app) && after != reach.begin() && std::prev(after)->second > middle;
  });
}

std::vector<StepTime> rows_of(const std::vector<ProgramRun>& runs) {
  std::map<std::string, unsigned> counts;
  for (const ProgramRun& run : runs) ++counts[run.app];
  std::vector<StepTime> rows;
  std::map<std::string, size_t> joined;
  for (const ProgramRun& run : runs) {
    const bool is_joined = counts[run.app] > most_single_runs;
    const size_t row = is_joined ? joined.try_emplace(run.app, rows.size()).first->second : rows.size();
    if (row == rows.size()) rows.push_back({.app = run.app, .runs = is_joined ? counts[run.app] : 1});
    rows[row].seconds += run.end - run.start;
  }
  return rows;
}

}  // namespace

// It must not take the place of a standard stream that is closed.
StepLog::StepLog() {
  const base::Descriptor made(memfd_create(trace::step_log_name, MFD_CLOEXEC));
  log_ = base::Descriptor(fcntl(made.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

std::string StepLog::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), log_.get()); }

std::string StepLog::text() const {
  std::error_code ignored;
  return std::filesystem::exists(path(), ignored) ? base::read_file(path()) : "";
}

std::string StepLog::failed_step() const {
  for (const ProgramRun& run : program_runs(text(), 0, false)) {
    if (run.has_failed && !is_utility(run.app)) return run.app;
  }
  return "";
}

std::vector<StepTime> StepLog::steps(double job_seconds, bool was_cut_short) const {
  const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
  std::vector<ProgramRun> runs = program_runs(text(), now.count(), was_cut_short);
  std::erase_if(runs, [](const ProgramRun& run) { return run.app == missing_program; });
  drop_utilities_beside_steps(runs);
  std::vector<StepTime> rows = rows_of(runs);
  std::erase_if(rows, [&](const StepTime& row) {
    return is_utility(row.app) && row.seconds < least_utility_share * job_seconds;
  });
  if (rows.size() == 1 && rows.front().runs == 1) return {};
  for (unsigned number = 0; StepTime & row : rows) row.number = ++number;
  std::ranges::stable_sort(rows, std::greater(), &StepTime::seconds);
  rows.resize(std::min(rows.size(), most_rows));
  return rows;
}

}  // namespace perfcast::collector
