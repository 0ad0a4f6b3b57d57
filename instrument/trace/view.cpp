#include "instrument/trace/view.h"

#include <algorithm>

namespace perfcast::trace {
namespace {

bool is_loop(const Series& series) { return series.kind == Kind::loop && series.role == Role::none; }

// Of an MPI call or of the GPU.
Quantity measured_by(const Series& series) {
  return series.kind == Kind::mpi || series.kind == Kind::gpu ? split_name(series.name).quantity
                                                              : Quantity::itself;
}

}  // namespace

bool Call::polls() const {
  return name.starts_with("MPI_Test") || name.starts_with("MPI_Iprobe") || name.starts_with("MPI_Improbe");
}

TraceView::TraceView(const Trace& process) : process_(process) {
  const auto recency = [](const Series& series) {
    return std::pair(series.changes.back().seconds, series.ticks.size());
  };
  for (const Series& series : process.series) {
    const Series*& known = by_name_[series.name];
    if (!known || recency(*known) < recency(series)) known = &series;
  }
  for (const Series& series : process.series) {
    if (find(series.name) != &series) continue;
    const Quantity quantity = measured_by(series);
    if (quantity == Quantity::calls || quantity == Quantity::launches) {
      const std::string_view name = split_name(series.name).subject;
      calls_.push_back({series.kind == Kind::mpi ? CountSource::mpi : CountSource::gpu, name, &series,
                        find(feature_name(name, Quantity::seconds))});
    }
    const FeatureName split = series.role == Role::entries ? split_name(series.name) : FeatureName{};
    if (const bool is_remainder = split.quantity == Quantity::dividend;
        is_remainder || split.quantity == Quantity::left) {
      if (const Series* second =
              find(feature_name(split.subject, is_remainder ? Quantity::divisor : Quantity::right)))
        tests_.push_back({split.subject, &series, second, is_remainder});
    }
    const auto part = [&](Quantity which, unsigned exit = 0) {
      return find(feature_name(series.name, which, exit));
    };
    if (series.kind == Kind::branch && part(Quantity::cursor) && part(Quantity::bound))
      result_tests_.push_back({&series, {part(Quantity::cursor), part(Quantity::bound)}});
    if (!is_loop(series)) continue;
    LoopSeries loop{is_output(process) ? CountSource::output : CountSource::code, &series,
                    part(Quantity::entries), part(Quantity::trips), part(Quantity::flags)};
    for (unsigned exit = 0; exit < most_exits; ++exit)
      loop.exits[exit] = {part(Quantity::cursor, exit), part(Quantity::bound, exit)};
    loops_.push_back(loop);
  }
}

const Series* TraceView::find(std::string_view feature) const {
  const auto found = by_name_.find(feature);
  return found == by_name_.end() ? nullptr : found->second;
}

double TraceView::iterations_at(double seconds) const {
  double iterations = 0;
  for (const Series& series : process_.series)
    iterations += is_loop(series) ? series.at(seconds).value_or(0) : 0;
  return iterations;
}

double TraceView::ready_at() const {
  for (const Call& call : calls_) {
    if (!starts_mpi(call.name) || !call.seconds) continue;
    for (const auto& [seconds, spent] : call.seconds->changes) {
      if (spent > 0) return seconds;
    }
  }
  return 0;
}

bool counts_work(const Series& series) {
  const Quantity quantity = measured_by(series);
  if (quantity != Quantity::itself) return quantity != Quantity::seconds && !is_size(quantity);
  return is_loop(series) || series.kind == Kind::branch;
}

bool describes_work(const Series& series) {
  if (series.role == Role::entries && split_name(series.name).quantity != Quantity::trips) return false;
  return is_size(measured_by(series)) || (series.kind == Kind::value && series.role != Role::cursor);
}

}  // namespace perfcast::trace
