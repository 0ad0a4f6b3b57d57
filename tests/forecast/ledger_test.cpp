// The runtime's sampler and the probe's ledger, on made loops and with no clock.
#include "forecast/skip/ledger.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "instrument/runtime/skip/sampling.h"

namespace perfcast::forecast {
namespace {

// The seconds of all iterations ahead of one.
using RunningCost = std::function<double(uint64_t)>;

constexpr uint64_t made_key = 7;

trace::LoopVisit sampled(uint64_t trips, const RunningCost& cost, const trace::SkipOrder& order,
                         double start = 0) {
  runtime::LoopSampler sampler{};
  trace::LoopVisit visit{.key = order.key, .entered = start, .ending = trace::VisitEnd::exit};
  double now = start;
  runtime::Step step{0, 1};
  while (step.next_check < trips) {
    const double seconds = cost(step.next_check) - cost(step.landing);
    const uint64_t position = step.next_check;
    now += seconds;
    const runtime::SkipTerms terms{.order = now > start + 1.5 ? &order : nullptr, .trips = trips};
    sampler.observe(position, static_cast<uint64_t>(seconds * 1e9), terms);
    step = sampler.choose(terms);
    sampler.take(step);
    RC_ASSERT(step.landing >= position && step.landing < trips && step.next_check > step.landing);
    visit.checks.push_back({now, position, now, step.landing, trips});
  }
  now += cost(trips) - cost(step.landing);
  visit.checks.push_back({now, trips - 1, now, trips - 1, trips});
  return visit;
}

trace::Trace process_with(std::vector<trace::LoopVisit> visits) { return {.visits = std::move(visits)}; }

double saved_in(std::vector<trace::Trace> processes) {
  const collector::Timeline timeline{0, std::move(processes)};
  return Ledger(timeline, {{.order = {.key = made_key}}, {.order = {.key = made_key + 1}}})
      .saved(-1, INFINITY);
}

RC_GTEST_PROP(Ledger, ASmoothCostIsCreditedFromAShortSample, ()) {
  const auto trips = static_cast<uint64_t>(std::pow(10, *rc::gen::inRange(30, 95) / 10.0));
  const double whole = std::min(*rc::gen::element(120.0, 3600.0, 36000.0), 0.3 * static_cast<double>(trips));
  const double power = *rc::gen::element(1.0, 2.0, 3.0);
  const bool falls = *rc::gen::arbitrary<bool>();
  const RunningCost cost = [&](uint64_t iteration) {
    const double share = static_cast<double>(iteration) / static_cast<double>(trips);
    return whole * (0.05 * share + 0.95 * (falls ? 1 - std::pow(1 - share, power) : std::pow(share, power)));
  };
  const trace::LoopVisit visit = sampled(trips, cost, {.key = made_key});
  const double run = visit.checks.back().arrived;
  RC_ASSERT(run < 20.0);
  RC_ASSERT(std::abs(run + saved_in({process_with({visit})}) - whole) < 0.06 * whole);
}

RC_GTEST_PROP(LoopSampler, ItLandsOnEachPeriodsWork, ()) {
  const uint64_t trips = *rc::gen::inRange<uint64_t>(100'000, 10'000'000);
  trace::SkipOrder order{.key = made_key};
  order.periods[0] = {*rc::gen::inRange<uint64_t>(50, 500), 7};
  order.periods[1] = {*rc::gen::inRange<uint64_t>(1000, trips / 3), 999};
  const trace::LoopVisit visit =
      sampled(trips, [](uint64_t iteration) { return 0.01 * static_cast<double>(iteration); }, order);
  for (const trace::Period& period : std::span(order.periods).first(2)) {
    RC_ASSERT(std::ranges::adjacent_find(visit.checks, [&](const auto& from, const auto& to) {
                return period.is_due_in(from.landing) && to.position == from.landing + 1;
              }) != visit.checks.end());
  }
}

RC_GTEST_PROP(Ledger, VisitsSideBySideCountOnceAndThoseInTurnAddUp, ()) {
  const auto steady = [](double pace) {
    return [=](uint64_t iteration) { return pace * static_cast<double>(iteration); };
  };
  const double lag = *rc::gen::inRange(-100, 100) * 1e-3;
  const uint64_t other_key = made_key + *rc::gen::inRange<uint64_t>(0, 2);
  const trace::Trace one = process_with({sampled(100'000, steady(0.01), {.key = made_key}, 1)});
  const trace::Trace beside = process_with({sampled(100'000, steady(0.02), {.key = other_key}, 1 + lag)});
  const trace::Trace after = process_with({sampled(100'000, steady(0.02), {.key = other_key}, 60)});
  RC_ASSERT(std::abs(saved_in({one, beside}) - 2000) < 10.0);
  RC_ASSERT(std::abs(saved_in({one, after}) - 3000) < 20.0);
}

}  // namespace
}  // namespace perfcast::forecast
