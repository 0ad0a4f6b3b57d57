#include "bench/replay/recording.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/files.h"
#include "base/input.h"
#include "base/table/table.h"
#include "collector/output/progress_trace.h"
#include "collector/store/run_folder.h"
#include "forecast/course/learning.h"
#include "forecast/training/training.h"

namespace perfcast::bench {
namespace {

namespace fs = std::filesystem;

constexpr double shortest_replay_seconds = 5;

collector::Timeline timeline_in(const fs::path& folder, double launched) {
  collector::Timeline timeline{launched};
  for (const fs::path& file : collector::sample_trace_files(folder))
    collector::add_trace(timeline, base::read_file(file));
  return timeline;
}

void cut(trace::Trace& process, double seconds) {
  const auto is_later = [&](const trace::Sample& sample) { return sample.seconds > seconds; };
  if (std::erase_if(process.snapshots, [&](double taken) { return taken > seconds; }) > 0)
    process.ended = false;
  for (trace::Series& series : process.series) {
    std::erase_if(series.changes, is_later);
    std::erase_if(series.ticks, is_later);
  }
  std::erase_if(process.series, [](const trace::Series& series) { return series.changes.empty(); });
  process.places.clear();
}

}  // namespace

collector::Timeline Recording::seen_at(double seconds) const {
  collector::Timeline seen = timeline;
  const double moment = timeline.launched + seconds;
  std::erase_if(seen.traces, [&](const trace::Trace& process) { return process.started > moment; });
  for (trace::Trace& process : seen.traces) cut(process, moment - process.started);
  return seen;
}

std::vector<Recording> read_recordings(const fs::path& folder) {
  std::vector<fs::path> folders;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().filename() == "run.json") folders.push_back(entry.path().parent_path());
  }
  std::ranges::sort(folders);
  std::vector<Recording> recordings;
  std::map<std::string, forecast::TrainingRuns> shorter;
  for (const fs::path& own : folders) {
    const base::Run run = collector::read_run_file(own).run;
    if (run.status != base::Status::ok) continue;
    if (run.seconds >= shortest_replay_seconds) {
      recordings.push_back({run, timeline_in(own, run.started)});
    } else {
      shorter[run.app].runs.push_back(run);
      shorter[run.app].timelines.push_back(timeline_in(own, run.started));
    }
  }
  for (Recording& recording : recordings) {
    const forecast::TrainingRuns& runs = shorter[recording.run.app];
    if (!runs.runs.empty())
      recording.earlier = {forecast::course_of(runs.timelines.back(), *runs.runs.back().seconds)};
    if (runs.runs.size() >= forecast::fewest_runs(false))
      recording.model = forecast::train(runs, 0, [](const std::string&) {});
  }
  return recordings;
}

std::vector<Recording> read_printed_steps(const fs::path& folder) {
  constexpr double launched = 1;
  std::map<std::string, std::vector<collector::ProgressMatch>> matches;
  base::Lines lines(folder / "steps.csv.xz");
  while (const auto line = lines.next()) {
    std::istringstream cells{std::string(*line)};
    std::string name;
    double step = 0;
    double seconds = 0;
    if ((std::getline(cells, name, ',') >> step).ignore() >> seconds)
      matches[name].push_back({static_cast<uint64_t>(seconds * 1e9), step});
  }
  const fs::path scratch = fs::temp_directory_path() / ("perfcast-replay-" + std::to_string(getpid()));
  std::map<std::string, models::Course> earlier;
  const base::Table index = base::read_table(folder / "index.csv");
  std::vector<Recording> recordings;
  for (const base::Row& row : index.rows) {
    const auto cell = [&](const char* column) {
      return row.cells.at(std::ranges::find(index.columns, column) - index.columns.begin());
    };
    const auto total =
        cell("steps_known") == "1" ? std::optional(std::stod(cell("last_step"))) : std::nullopt;
    fs::create_directory(scratch);
    collector::ProgressTrace output(scratch, {"(.)", total}, static_cast<uint64_t>(launched * 1e9));
    for (const collector::ProgressMatch& match : matches[cell("trace")]) output.take(match);
    output.finish();
    recordings.push_back(
        {{.app = cell("app"), .seconds = std::stod(cell("time"))}, timeline_in(scratch, launched)});
    fs::remove_all(scratch);
    // The rows of an app are in the order of their publication.
    Recording& added = recordings.back();
    if (earlier.contains(added.run.app)) added.earlier = {earlier[added.run.app]};
    earlier[added.run.app] = forecast::course_of(added.timeline, *added.run.seconds);
  }
  return recordings;
}

}  // namespace perfcast::bench
