// Each process has one track of slices, which must nest, and counters, which hold until their next event.
#include "collector/profile/trace_events.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "collector/profile/costs.h"
#include "instrument/trace/system_features.h"
#include "instrument/trace/view.h"

namespace perfcast::collector {
namespace {

// Ticks may take snapshots microseconds apart, and a share of so short a time is only rounding.
constexpr double shortest_counter_seconds = 0.002;
constexpr double mebibyte = 1 << 20;

class Track {
 public:
  Track(nlohmann::json& events, int number, double origin)
      : events_(events), number_(number), origin_(origin) {}

  void name(const std::string& process) {
    add({{"ph", "M"}, {"name", "process_name"}, {"args", {{"name", process}}}});
    add({{"ph", "M"}, {"name", "process_sort_index"}, {"args", {{"sort_index", number_}}}});
    add({{"ph", "M"}, {"name", "thread_name"}, {"args", {{"name", "phases"}}}});
  }

  // Of two slices that start together, the outer must come first. An empty one is left out.
  void slice(const std::string& name, double start, double end,
             nlohmann::json args = nlohmann::json::object()) {
    if (microseconds(end) <= microseconds(start)) return;
    add({{"ph", "X"},
         {"name", name},
         {"ts", microseconds(start)},
         {"dur", microseconds(end) - microseconds(start)},
         {"args", std::move(args)}});
  }

  // Perfetto names the track by the name and then the unit.
  void counter(const char* name, const char* unit, double seconds, double value) {
    add({{"ph", "C"}, {"name", name}, {"ts", microseconds(seconds)}, {"args", {{unit, value}}}});
  }

 private:
  int64_t microseconds(double seconds) const { return std::llround((origin_ + seconds) * 1e6); }

  void add(nlohmann::json event) {
    event.update({{"pid", number_}, {"tid", number_}, {"cat", "perfcast"}});
    events_.push_back(std::move(event));
  }

  nlohmann::json& events_;
  int number_;
  double origin_;  // of the process's own time, after the launch
};

// The iterations that were under way at known times, rising in both: a tick is the start of one, and a
// snapshot falls within one.
std::vector<trace::Sample> iteration_marks(const trace::Series& loop) {
  std::vector<trace::Sample> all = loop.ticks;
  all.insert(all.end(), loop.changes.begin(),
             loop.changes.end() - 1);  // The last may come long after the loop.
  std::ranges::stable_sort(all, {}, &trace::Sample::seconds);
  std::vector<trace::Sample> marks;
  for (const trace::Sample& mark : all) {
    const bool rises = marks.empty() ? mark.value > 0
                                     : mark.value > marks.back().value && mark.seconds > marks.back().seconds;
    if (rises) marks.push_back(mark);
  }
  return marks;
}

// Returns when the loop ended. Nothing records that, so it is projected from the pace, within what snapshots
// allow.
double add_main_loop(Track& track, const trace::Series& loop, const std::vector<trace::Sample>& marks,
                     double latest) {
  const double after_last = loop.changes.back().value + 1;
  const trace::Sample& last = marks.back();
  const double pace = (last.seconds - marks.front().seconds) / (last.value - marks.front().value);
  const double end =
      std::min({last.seconds + pace * (after_last - last.value), loop.changes.back().seconds + pace, latest});
  track.slice("main loop " + source_line(loop.file, loop.line), marks.front().seconds, end,
              {{"loop", loop.name}, {"iterations", after_last - 1}, {"end", "projected from its pace"}});
  for (size_t index = 0; index < marks.size(); ++index) {
    const auto [start, first] = marks[index];
    const auto [stop, next] = index + 1 < marks.size() ? marks[index + 1] : trace::Sample{end, after_last};
    if (next <= first) continue;
    track.slice(next - first > 1 ? fmt::format("iterations {:.0f} to {:.0f}", first, next - 1)
                                 : fmt::format("iteration {:.0f}", first),
                start, std::min(stop, end), {{"seconds each", (stop - start) / (next - first)}});
  }
  return end;
}

// A snapshot is taken as MPI_Init returns, which is just before the call is counted.
double return_of_init(const trace::Trace& process, const trace::Series& seconds) {
  const trace::Sample counted =
      *std::ranges::find_if(seconds.changes, [](const trace::Sample& spent) { return spent.value > 0; });
  const auto showing = std::ranges::lower_bound(process.snapshots, counted.seconds);
  const double earlier = showing == process.snapshots.begin() ? 0 : *std::prev(showing);
  constexpr double clocks_agree = 0.99;  // The call is timed by another clock, and a little longer.
  return earlier >= clocks_agree * counted.value ? earlier : counted.seconds;
}

void add_phases(Track& track, const trace::TraceView& view, const std::string& main_loop) {
  const trace::Trace& process = view.process();
  const double end = process.snapshots.back();
  const trace::Series* loop = view.find(main_loop);
  const std::vector<trace::Sample> marks = loop ? iteration_marks(*loop) : std::vector<trace::Sample>();
  const bool has_loop = marks.size() > 1;
  double ready = 0;
  const trace::Series* finalize = nullptr;
  for (const trace::Call& call : view.calls()) {
    const trace::Series* seconds = call.seconds;
    if (trace::ends_mpi(call.name)) finalize = seconds;
    if (!trace::starts_mpi(call.name) || ready > 0) continue;
    if (!seconds || seconds->changes.back().value <= 0) continue;
    const double length = seconds->changes.back().value;
    ready = std::min(return_of_init(process, *seconds), has_loop ? marks.front().seconds : end);
    track.slice("before MPI", 0, ready - length);
    track.slice(std::string(call.name), std::max(ready - length, 0.0), ready);
  }
  const double finalizing = finalize ? finalize->changes.back().value : 0;
  const double done = std::clamp(finalize ? finalize->changes.back().seconds - finalizing : end,
                                 has_loop ? marks.back().seconds : ready, end);
  if (has_loop) {
    track.slice("set-up", ready, marks.front().seconds);
    track.slice("after the main loop", add_main_loop(track, *loop, marks, done), done);
  } else {
    track.slice("running", ready, done);
  }
  track.slice("MPI_Finalize and exit", done, end);
}

// The times of snapshots that are far enough apart, from 0 to the last.
std::vector<double> counter_times(const trace::Trace& process) {
  std::vector<double> times = {0};
  const double end = process.snapshots.back();
  for (const double time : process.snapshots) {
    if (time - times.back() >= shortest_counter_seconds && end - time >= shortest_counter_seconds)
      times.push_back(time);
  }
  if (end > 0) times.push_back(end);
  return times;
}

// How fast the sum of these series of seconds grows between snapshots. A call is counted when it returns, so
// what exceeds `most` is moved back to the time in which the call began.
void add_rate(Track& track, const char* name, const char* unit,
              const std::vector<const trace::Series*>& parts, const std::vector<double>& times, double most,
              double scale) {
  if (parts.empty() || !parts.front()) return;
  const auto total_at = [&](double time) {
    double total = 0;
    for (const trace::Series* part : parts) total += part->at(time).value_or(0);
    return total;
  };
  std::vector<double> rates(times.size());
  double excess = 0;
  for (size_t index = times.size() - 1; index-- > 0;) {
    const double length = times[index + 1] - times[index];
    const double gained = total_at(times[index + 1]) - total_at(times[index]) + excess;
    rates[index] = std::clamp(gained / length, 0.0, most);
    excess = std::max(gained - rates[index] * length, 0.0);
  }
  for (size_t index = 0; index < times.size(); ++index)
    track.counter(name, unit, times[index], scale * rates[index]);
}

void add_counters(Track& track, const trace::TraceView& view) {
  const trace::Trace& process = view.process();
  const std::vector<double> times = counter_times(process);
  std::vector<const trace::Series*> calls;
  for (const trace::Call& call : view.calls()) {
    if (call.source == trace::CountSource::mpi && call.seconds && !trace::starts_mpi(call.name) &&
        !trace::ends_mpi(call.name))
      calls.push_back(call.seconds);
  }
  add_rate(track, "MPI", "% of the time", calls, times, 1, 100);
  add_rate(track, "GPU", "% of the time", {view.find(trace::gpu_seconds)}, times, 1, 100);
  add_rate(track, "CPU", "cores", {view.find(trace::cpu_seconds)}, times, INFINITY, 1);
  if (const trace::Series* memory = view.find(trace::peak_memory_bytes)) {
    for (const auto& [seconds, bytes] : memory->changes)
      track.counter("peak memory", "MiB", seconds, bytes / mebibyte);
  }
}

}  // namespace

std::string trace_events(const base::Run& run, const Timeline& timeline, const std::string& main_loop) {
  nlohmann::json events = nlohmann::json::array();
  int number = 1;
  Track job(events, number, 0);
  job.name("job " + run.app);
  job.slice(
      fmt::format("{} ({})", run.app, base::name_of(run.status)), 0, run.seconds.value_or(0),
      {{"command", fmt::to_string(fmt::join(run.command, " "))}, {"run", run.id}, {"machine", run.machine}});
  for (const trace::Trace& process : timeline.traces) {
    if (process.snapshots.empty() || process.rank == no_rank) continue;
    // Another node's clock may be behind.
    Track track(events, ++number, std::max(process.started - timeline.launched, 0.0));
    track.name(fmt::format("rank {}: {}", process.rank, process.program));
    const trace::TraceView view(process);
    add_phases(track, view, main_loop);
    add_counters(track, view);
  }
  return base::json_text({{"traceEvents", std::move(events)}, {"displayTimeUnit", "ms"}}) + "\n";
}

}  // namespace perfcast::collector
