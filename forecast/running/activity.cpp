#include "forecast/running/activity.h"

#include "collector/profile/costs.h"
#include "instrument/trace/system_features.h"
#include "instrument/trace/view.h"

namespace perfcast::forecast {
namespace {

// A slow checkpoint moves far more than this, and heartbeats and MPI's own messages far less.
constexpr double transfer_bytes_per_second = 100e3;
// Of the time: above the first it is not asleep, and above the second it is in that call or place.
constexpr double busy_share = 0.05;
constexpr double staying_share = 0.5;
constexpr double idle_share = 0.005;  // The runtime's own threads take up to this.
// A loop that only waits does no more than this for each poll. One that works between polls does.
constexpr double most_work_per_poll = 8;
constexpr double most_cpu_seconds_per_poll = 500e-6;

struct Growth {
  std::string name;
  double amount = 0;
};

Growth largest_growth(const std::map<std::string, double>& before,
                      const std::map<std::string, double>& after) {
  Growth largest;
  for (const auto& [name, total] : after) {
    const auto earlier = before.find(name);
    const double amount = total - (earlier == before.end() ? 0 : earlier->second);
    if (amount > largest.amount) largest = {name, amount};
  }
  return largest;
}

}  // namespace

ProcessTotals totals_of(const trace::Trace& process) {
  ProcessTotals totals{trace::last_snapshot(process), process.ended};
  for (const trace::Series& series : process.series) {
    const double last = series.changes.back().value;
    if (series.kind != trace::Kind::mpi && trace::counts_work(series)) totals.work += last;
    if (series.kind != trace::Kind::system) continue;
    if (series.name == trace::cpu_seconds) totals.cpu_seconds = last;
    if (series.name == trace::read_bytes || series.name == trace::written_bytes) totals.moved_bytes += last;
  }
  const trace::TraceView view(process);
  for (const trace::Call& call : view.calls()) {
    if (call.source != trace::CountSource::mpi) continue;
    const std::string name(call.name);
    if (call.polls() || name == "MPI_Request_get_status") {
      totals.polls[name] = call.count->changes.back().value;
    } else {
      totals.calls += call.count->changes.back().value;
      if (call.seconds) totals.call_seconds[name] = call.seconds->changes.back().value;
    }
  }
  for (const trace::PlaceTime& place : process.places)
    totals.place_seconds[collector::source_line(place.file, place.line)] +=
        place.self_seconds + place.mpi_seconds;
  return totals;
}

Activity activity_between(const ProcessTotals& before, const ProcessTotals& after) {
  const double seconds = after.seconds - before.seconds;
  if (after.has_ended) return {Doing::exited};
  if (seconds <= 0) return {Doing::silent};
  if (after.calls > before.calls) return {Doing::communicating};
  if (after.moved_bytes - before.moved_bytes > transfer_bytes_per_second * seconds)
    return {Doing::transferring};

  const Growth stay = largest_growth(before.place_seconds, after.place_seconds);
  const std::string place = stay.amount > staying_share * seconds ? stay.name : "";
  const double work = after.work - before.work;
  const double cpu_seconds = after.cpu_seconds - before.cpu_seconds;
  if (const Growth polls = largest_growth(before.polls, after.polls);
      polls.amount > 0 && work <= most_work_per_poll * polls.amount &&
      cpu_seconds <= most_cpu_seconds_per_poll * polls.amount + idle_share * seconds)
    return {Doing::polling, polls.name, place};
  // Ahead of waiting, as a thread of its own may listen all the time.
  if (work > 0) return {Doing::looping, "", place};
  if (const Growth call = largest_growth(before.call_seconds, after.call_seconds);
      call.amount > staying_share * seconds)
    return {Doing::waiting, call.name, place};
  return {cpu_seconds > busy_share * seconds ? Doing::computing : Doing::asleep, "", place};
}

}  // namespace perfcast::forecast
