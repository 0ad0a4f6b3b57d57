#include "forecast/history/history.h"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/files.h"
#include "collector/command/naming.h"
#include "collector/command/secrets.h"
#include "collector/job/job_key.h"
#include "collector/memory/memory_log.h"
#include "collector/store/paths.h"
#include "collector/store/run_folder.h"
#include "forecast/course/learning.h"
#include "forecast/history/records.h"
#include "forecast/shelf/model_shelf.h"

namespace perfcast::forecast {

// NOLINTBEGIN(misc-use-internal-linkage): the library finds them by their arguments.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Interval, low, median, high, limit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Forecast, given, raw, confidence, is_complete, basis, is_busy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Score, app, machine, run, started, seconds, is_cut_short, forecast)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PeakMemory, bytes, was_killed)
// NOLINTEND(misc-use-internal-linkage)

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// A longer run is no better guide than a later one.
constexpr double telling_seconds = 30;
constexpr size_t considered_runs = 10;
// Of a shorter run, starting it is the noise.
constexpr double shortest_repeat_seconds = 0.5;
// Two starts that differ by more had other input, in a file that their command does not name.
constexpr double widest_repeat_ratio = 2.5;
constexpr size_t most_other_programs = 50;

// Runs with other parameters are other jobs, whatever their commands.
std::string key_of_run(const std::string& key, const base::Params& params) {
  return checksum_of(key +
                     json(collector::masked(params)).dump(-1, ' ', false, json::error_handler_t::replace));
}

std::vector<double> steps_between_repeats(const fs::path& folder) {
  std::vector<double> steps;
  std::map<std::string, double> later;
  for (const HistoryRecord& run : records_in(folder, run_records)) {
    if (run.seconds < shortest_repeat_seconds) continue;
    const std::string start = run.key.substr(0, run.key.find('-'));
    if (const auto next = later.find(run.key.substr(run.key.find('-') + 1)); next != later.end())
      steps.push_back(std::abs(std::log(next->second / run.seconds)));
    later[start] = run.seconds;
  }
  std::erase_if(steps, [](double step) { return step > std::log(widest_repeat_ratio); });
  return steps;
}

std::vector<Score> scores_in(const fs::path& folder) {
  std::vector<Score> scores;
  for (const HistoryRecord& record : records_in(folder, score_records)) {
    if (std::optional<Score> score = record.part<Score>("score")) scores.push_back(std::move(*score));
  }
  std::ranges::reverse(scores);
  return scores;
}

PeakMemory peak_in(const fs::path& run_folder) {
  PeakMemory peak;
  for (const collector::NodeMemory& node : collector::read_memory_logs(run_folder))
    peak = {std::max(peak.bytes, node.peak()), peak.was_killed || node.was_killed};
  return peak;
}

std::string masked_program(const std::vector<std::string>& command) {
  base::Run run{.command = command};
  collector::mask_secrets(run);
  return collector::default_app(run.command);
}

}  // namespace

fs::path history_folder(const fs::path& store, const std::vector<std::string>& command,
                        const std::string& machine) {
  return store / collector::store_paths::history / plain_file_name(masked_program(command)) /
         plain_file_name(machine);
}

History::History(const fs::path& store, const std::vector<std::string>& command, const std::string& machine)
    : store_(store), folder_(history_folder(store, command, machine)), machine_(machine) {}

std::string History::probe_key(const std::string& key) const {
  std::error_code gone;
  return checksum_of(fs::absolute(store_, gone).lexically_normal().string() + machine_ + key);
}

void History::add_probe(const std::string& key, const Forecast& forecast,
                        const std::optional<models::Course>& course) const noexcept try {
  json content = {{"forecast", forecast}};
  if (course) content["course"] = *course;
  if (const fs::path cache = probes_folder(); !cache.empty())
    add_record(cache, probe_records,
               {{}, base::seconds_since_1970(), probe_key(key), "none", forecast.given.median}, content);
} catch (const std::exception&) {
  return;
}

std::optional<Score> History::add_run(const base::Run& published, const std::string& key) const noexcept try {
  const fs::path own = store_ / collector::store_paths::incoming / published.id;
  const base::Run run = collector::read_run_file(own).run;
  HistoryRecord record{{}, run.started, key, run.id, run.seconds.value_or(0)};
  const auto latest = [&](const std::vector<HistoryRecord>& records, const std::string& own_key) {
    const auto found = std::ranges::find_if(
        records, [&](const HistoryRecord& one) { return one.key == own_key && one.started <= run.started; });
    return found == records.end() ? HistoryRecord{} : *found;
  };
  const HistoryRecord probe = latest(records_in(probes_folder(), probe_records), probe_key(key));
  std::optional<Score> score;
  if (const auto forecast = probe.part<Forecast>("forecast");
      forecast && probe.started > latest(records_in(folder_, score_records), key).started)
    score = {run.app, machine_, run.id, run.started, record.seconds, was_cut_short(run), *forecast};
  if (score && !score->tells()) score.reset();
  if (score) add_record(folder_, score_records, record, {{"score", *score}});
  record.key =
      key_of_run(key, run.params) + "-" + key_of_run(collector::job_key(published.command), run.params);
  if (const PeakMemory peak = peak_in(own);
      peak.bytes > 0 && (peak.was_killed || run.status == base::Status::ok))
    add_record(folder_, memory_records, record, {{"peak", peak}});
  if (run.status != base::Status::ok) return score;
  collector::Timeline timeline{run.started};
  for (const fs::path& trace : collector::sample_trace_files(own))
    collector::add_trace(timeline, base::read_file(trace));
  add_record(folder_, run_records, record,
             {{"app", run.app}, {"course", course_of(timeline, record.seconds)}});
  return score;
} catch (const std::exception&) {
  return std::nullopt;  // Another command may have taken the run in.
}

std::optional<Precedent> History::precedent(const base::Run& job, const std::string& key) const {
  const std::string own = key_of_run(key, job.params);
  const std::string probed = probe_key(key);
  std::vector<HistoryRecord> runs = records_in(folder_, run_records);
  // A later probe that finds another length has seen inputs that the key does not cover.
  const std::vector<HistoryRecord> probes = records_in(probes_folder(), probe_records);
  if (const auto probe = std::ranges::find(probes, probed, &HistoryRecord::key);
      probe != probes.end() && probe->part<models::Course>("course")) {
    std::erase_if(runs, [&](const HistoryRecord& run) {
      return run.is_run_of(own) && run.started < probe->started &&
             std::abs(std::log(run.seconds / probe->seconds)) > std::log(widest_repeat_ratio);
    });
  }
  for (const bool is_probe : {false, true}) {
    for (const HistoryRecord& record : is_probe ? probes : runs) {
      if (auto course = record.is_run_of(is_probe ? probed : own) ? record.part<models::Course>("course")
                                                                  : std::nullopt)
        return Precedent{std::move(*course), true, is_probe};
    }
  }
  runs.resize(std::min(runs.size(), considered_runs));
  std::ranges::stable_sort(runs, std::greater(),
                           [](const HistoryRecord& run) { return std::min(run.seconds, telling_seconds); });
  for (const HistoryRecord& run : runs) {
    auto course = run.part<std::string>("app") == job.app ? run.part<models::Course>("course") : std::nullopt;
    if (course && !course->phases.empty()) return Precedent{std::move(*course)};
  }
  return std::nullopt;
}

double History::longest_run(const std::string& key) const {
  const std::string own = key_of_run(key, {});
  double longest = 0;
  for (const HistoryRecord& run : records_in(folder_, run_records))
    longest = std::max(longest, run.is_run_of(own) ? run.seconds : 0);
  return longest;
}

PeakMemory History::peak_memory(const std::string& key) const {
  const std::string own = key_of_run(key, {});
  PeakMemory largest;
  for (const HistoryRecord& run : records_in(folder_, memory_records)) {
    const auto peak = run.is_run_of(own) ? run.part<PeakMemory>("peak") : std::nullopt;
    if (peak && peak->bytes > largest.bytes) largest = *peak;
  }
  return largest;
}

std::vector<Score> History::scores() const { return scores_in(folder_); }

Repeats History::repeats(const std::string& key) const {
  std::vector<double> steps = steps_between_repeats(folder_);
  const std::string own = probe_key(key);
  std::optional<Forecast> later;
  for (const HistoryRecord& probe : records_in(probes_folder(), probe_records)) {
    const auto forecast = probe.key == own ? probe.part<Forecast>("forecast") : std::nullopt;
    if (!forecast || forecast->basis.empty() || forecast->is_busy ||
        forecast->raw.median < shortest_repeat_seconds)
      continue;
    const double step = later ? std::abs(std::log(later->raw.median / forecast->raw.median)) : INFINITY;
    if (later && later->basis == forecast->basis && step < std::log(widest_repeat_ratio))
      steps.push_back(step);
    later = forecast;
  }
  return repeats_from(steps);
}

Repeats History::repeats_of_others() const {
  std::vector<double> steps;
  size_t programs = 0;
  for (const fs::path& folder : folders_in(store_)) {
    if (folder != folder_ && folder.filename() == folder_.filename() && ++programs <= most_other_programs)
      std::ranges::copy(steps_between_repeats(folder), std::back_inserter(steps));
  }
  return repeats_from(steps);
}

std::vector<Score> stored_scores(const fs::path& store, const collector::Selection& selection) {
  std::vector<Score> scores;
  for (const fs::path& folder : folders_in(store)) {
    std::ranges::copy_if(scores_in(folder), std::back_inserter(scores), [&](const Score& score) {
      return score.app == selection.app.value_or(score.app) &&
             score.machine == selection.machine.value_or(score.machine);
    });
  }
  return scores;
}

void forget_history(const fs::path& store, const std::vector<base::Run>& runs) {
  std::set<std::string> ids;
  for (const base::Run& run : runs) ids.insert(run.id);
  std::error_code only_a_hint;
  for (const fs::path& folder : folders_in(store)) {
    for (const RecordKind& kind : {run_records, score_records, memory_records, submitted_records}) {
      for (const HistoryRecord& record : records_in(folder, kind)) {
        if (ids.contains(record.run)) fs::remove(record.file, only_a_hint);
      }
    }
    for (const HistoryRecord& inputs : records_in(folder, submitted_records).empty()
                                           ? records_in(folder, input_records)
                                           : std::vector<HistoryRecord>())
      fs::remove(inputs.file, only_a_hint);
    if (fs::remove(folder, only_a_hint)) fs::remove(folder.parent_path(), only_a_hint);
  }
}

void merge_history(const fs::path& other, const fs::path& store) {
  std::error_code only_a_hint;
  for (const fs::path& folder : folders_in(other)) {
    const fs::path own = store / folder.lexically_relative(other);
    fs::create_directories(own, only_a_hint);
    for (const RecordKind& kind : {run_records, score_records, scan_records}) {
      for (const HistoryRecord& record : records_in(folder, kind)) {
        if (const fs::path copy = own / record.file.filename(); !fs::exists(copy, only_a_hint))
          copy_record(record.file, copy);
      }
    }
  }
}

}  // namespace perfcast::forecast
