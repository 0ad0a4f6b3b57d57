#include "study/loop.h"

#include <algorithm>
#include <cmath>

namespace perfcast::study {

Loop::Loop(const Problem& problem, Runner& runner, bool by_probes)
    : problem_(problem), runner_(runner), history_(problem.goal, by_probes) {
  const Past past = runner.resume();
  last_number_ = past.last_number;
  running_ = past.running.size();
  if (problem.baseline) owed_.push_back({*problem.baseline, "default"});
  for (const Outcome& outcome : past.finished) {
    if (const auto point = point_of(outcome.order)) history_.tell(*point, outcome);
  }
  for (const Order& order : past.running) {
    if (const auto point = point_of(order)) history_.begin(*point);
  }
  for (const Order& order : past.unfinished) {
    const auto point = point_of(order);
    if (point && !order.again) owed_.push_back({*point, order.purpose, false, order.cutoff_seconds});
  }
}

std::optional<Point> Loop::point_of(const Order& order) const {
  if (order.closeness && !history_.by_probes()) return std::nullopt;
  auto point = problem_.space.point_of(order.params);
  // An earlier study file may have spelt the number another way, which a command can tell.
  if (!point || problem_.space.params_of(*point) != order.params) return std::nullopt;
  return problem_.space.allows(*point) || point == problem_.baseline ? point : std::nullopt;
}

std::optional<Request> Loop::next_request(Strategy& strategy) {
  std::erase_if(owed_, [&](const Request& request) { return history_.has(request.point); });
  return owed_.empty() ? strategy.ask(history_) : owed_.front();
}

// A trial under way is expected to cost what the finished ones did on average.
double Loop::seconds_left(const Budget& budget, double cores) const {
  const auto finished = static_cast<double>(history_.trials().size());
  const double growth = finished == 0 ? 1 : 1 + static_cast<double>(running_) / finished;
  return std::min(
      budget.seconds.value_or(HUGE_VAL) - growth * history_.spent_seconds(),
      (budget.core_hours.value_or(HUGE_VAL) - growth * history_.spent_core_hours()) * 3600 / cores);
}

bool Loop::start(const Request& request, const Budget& budget) {
  if (budget.runs && history_.configurations() >= *budget.runs && !history_.has(request.point)) return false;
  Order order{.number = last_number_ + 1,
              .params = problem_.space.params_of(request.point),
              .purpose = request.purpose,
              .again = request.again,
              .cutoff_seconds = request.cutoff_seconds};
  if (history_.by_probes() && !request.whole) order.closeness = request.closeness;
  if (follows_etas_ && !request.again && !history_.by_probes()) order.eta = history_.eta_trust();
  if (problem_.cores) order.cores = problem_.cores(request.point);
  if (budget.seconds || budget.core_hours) {
    order.budget_seconds = seconds_left(budget, order.cores.value_or(1));
    if (*order.budget_seconds <= 0) return false;
  }
  runner_.start(order);
  ++last_number_;
  ++running_;
  history_.begin(request.point);
  return true;
}

void Loop::run(Strategy& strategy, const Budget& budget, const Observer& observe) {
  bool is_used_up = false;
  while (true) {
    while (!is_used_up && running_ < runner_.slots()) {
      const std::optional<Request> request = next_request(strategy);
      if (!request || !start(*request, budget)) break;
    }
    if (running_ == 0) return;
    const Outcome outcome = runner_.next();
    --running_;
    is_used_up = is_used_up || outcome.verdict == Verdict::out_of_budget;
    const std::optional<Point> point = point_of(outcome.order);
    if (!point) continue;
    history_.tell(*point, outcome);
    if (observe) observe(history_, outcome);
  }
}

}  // namespace perfcast::study
