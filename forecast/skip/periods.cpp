#include "forecast/skip/periods.h"

#include <algorithm>
#include <cmath>

#include "forecast/skip/permit.h"

namespace perfcast::forecast {
namespace {

// A simulated time's steps may change by this share, and it is still taken to advance evenly.
constexpr double uneven_share = 0.2;
// What comes in this last share of a loop is its closing, as the shortening of a last time step is.
constexpr double closing_share = 0.02;
constexpr double parting_ratio = 10;
// A remainder by at most this is met in any sample.
constexpr double largest_common_divisor = 8;

// At a check, a test's values are those of the iteration before.
struct TestReading {
  double iteration = 0;
  double value = 0;  // the dividend, or the difference of the sides
};

struct TestReadings {
  std::vector<TestReading> before;  // the first jump
  std::vector<TestReading> after;
  double divisor = 0;  // a remainder's last in the visit; later visits may have another
};

TestReadings readings_of(const trace::TraceView& view, const trace::LoopVisit& visit,
                         const trace::TestSeries& test) {
  const double skipped = first_skip(visit).value_or(INFINITY);
  TestReadings readings;
  for (const trace::LoopCheck& check : visit.checks) {
    const std::optional<double> moment = snapshot_in(view.process(), check);
    const std::optional<double> first = moment ? test.first->at(*moment) : std::nullopt;
    const std::optional<double> second = moment ? test.second->at(*moment) : std::nullopt;
    if (!first || !second) continue;
    // As when the runtime has learnt to count it in iterations.
    if (test.is_remainder && *second != readings.divisor) readings = {.divisor = *second};
    (check.arrived > skipped ? readings.after : readings.before)
        .push_back({static_cast<double>(check.position) - 1, test.is_remainder ? *first : *first - *second});
  }
  return readings;
}

Followed place_of(const trace::TestSeries& test) {
  return {trace::CountSource::code, std::string(test.name), test.first->file, test.first->line};
}

double step_of(const std::vector<TestReading>& readings) {
  return (readings.back().value - readings.front().value) /
         (readings.back().iteration - readings.front().iteration);
}

// Whether it lies on the line through `last`, to within that share of the way.
bool is_in_line(const TestReading& reading, const TestReading& last, double step, double share) {
  const double way = step * (reading.iteration - last.iteration);
  return std::abs(reading.value - last.value - way) <= share * std::abs(way);
}

// NOLINTNEXTLINE(misc-no-recursion)
std::optional<PeriodicTest> remainder_test(const trace::TestSeries& series, const TestReadings& readings,
                                           bool is_known) {
  const auto& [before, after, divisor] = readings;
  if (!before.empty() && !after.empty() && before.back().value == after.back().value && !is_known)
    return std::nullopt;
  // One that the runtime counts in iterations has a step of 1.
  is_known |= before.size() == 1 && series.second->changes.size() > 1;
  // So has one that an entry is the first to make, and that has no time to show it ahead of a jump.
  is_known |= before.size() == 1 && !after.empty() && is_in_line(before.back(), after.back(), 1, 0);
  // A test that is not made in each iteration may at first still hold the value from an earlier entry.
  const auto is_fresh = [&](const TestReading& reading) { return is_in_line(reading, after.back(), 1, 0); };
  if (is_known && after.size() > 2 && !std::ranges::all_of(before, is_fresh) &&
      std::all_of(after.begin() + 1, after.end(), is_fresh))
    return remainder_test(series, {{after.back()}, {}, divisor}, true);
  if (readings.before.size() < (is_known ? 1U : 2U)) return std::nullopt;
  const TestReading& last = readings.before.back();
  PeriodicTest test{place_of(series), std::abs(divisor), is_known ? 1 : step_of(readings.before)};
  const auto fits = [&](const TestReading& reading) { return is_in_line(reading, last, test.step, 0); };
  if (test.divisor < 2 || test.step <= 0 || test.step != std::trunc(test.step) ||
      !std::ranges::all_of(readings.before, fits))
    return std::nullopt;
  test.follows_jumps = std::ranges::all_of(readings.after, fits);
  test.origin = last.value - test.step * (last.iteration + 1);
  const double offset = last.iteration - last.value;
  test.period = {static_cast<uint64_t>(test.divisor),
                 static_cast<uint64_t>(offset - std::floor(offset / test.divisor) * test.divisor)};
  return test;
}

std::optional<PeriodicTest> comparison_test(const trace::TestSeries& series, const TestReadings& readings,
                                            double trips) {
  // Any two readings lie on a line, so two serve only where they are a step or two apart.
  constexpr double few_iterations = 4;
  if (readings.before.size() < 2 ||
      (readings.before.size() < 3 && readings.before.back().iteration > few_iterations))
    return std::nullopt;
  const TestReading& last = readings.before.back();
  const double step = step_of(readings.before);
  const auto fits = [&](const TestReading& reading) { return is_in_line(reading, last, step, uneven_share); };
  if (step * last.value >= 0 || !std::ranges::all_of(readings.before, fits)) return std::nullopt;
  const double meeting = std::ceil(last.iteration - last.value / step - 1e-6);
  if (meeting >= (1 - closing_share) * trips) return std::nullopt;
  // Once it has been met, it may be made no more.
  const bool follows_jumps = std::ranges::all_of(readings.after, [&](const TestReading& reading) {
    return is_in_line(reading, last, step, 1e-9) ||
           (reading.iteration >= meeting && std::abs(reading.value) <= std::abs(step));
  });
  return PeriodicTest{
      place_of(series), meeting + 1, 1, {endless_period, static_cast<uint64_t>(meeting)}, follows_jumps};
}

}  // namespace

std::vector<PeriodicTest> periodic_tests(const trace::TraceView& view, const trace::LoopVisit& visit,
                                         double iterations, const std::vector<Followed>& known) {
  std::vector<PeriodicTest> tests;
  for (const trace::TestSeries& series : view.tests()) {
    const TestReadings readings = readings_of(view, visit, series);
    const bool is_known = std::ranges::count(known, series.name, &Followed::feature) > 0;
    if (auto test = series.is_remainder ? remainder_test(series, readings, is_known)
                                        : comparison_test(series, readings, iterations))
      tests.push_back(std::move(*test));
  }
  std::ranges::stable_sort(tests, {}, [](const PeriodicTest& test) { return test.period.length; });
  return tests;
}

std::optional<Followed> test_upset_by_jump(const trace::TraceView& view, const trace::LoopVisit& visit) {
  const auto distance = [](const TestReading& reading) { return std::abs(reading.value); };
  for (const trace::TestSeries& series : view.tests()) {
    const auto [before, after, divisor] = readings_of(view, visit, series);
    if (series.is_remainder || before.empty() || after.empty()) continue;
    const bool has_bound_moved =
        std::ranges::count_if(series.second->changes, [&](const trace::Sample& change) {
          return change.seconds > visit.entered && change.seconds < visit.checks.back().arrived;
        }) > 1;
    const double usual = distance(std::ranges::max(before, {}, distance));
    if (has_bound_moved && std::ranges::max(after, {}, distance).value > parting_ratio * (usual + 1))
      return place_of(series);
  }
  return std::nullopt;
}

std::optional<Followed> late_remainder(const trace::TraceView& view, const trace::LoopVisit& visit) {
  for (const trace::TestSeries& series : view.tests()) {
    const auto [before, after, divisor] = readings_of(view, visit, series);
    if (series.is_remainder && before.empty() && !after.empty() &&
        after.front().value != series.first->changes.back().value && divisor > largest_common_divisor)
      return place_of(series);
  }
  return std::nullopt;
}

std::vector<RareBranch> rare_branches(const trace::TraceView& view, const trace::LoopVisit& visit) {
  std::vector<RareBranch> found;
  for (const trace::Series& tried : view.process().series) {
    const trace::FeatureName name = trace::split_name(tried.name);
    if (tried.role != trace::Role::entries || name.quantity != trace::Quantity::tried) continue;
    const auto in_visit = [&](const trace::Series* series) {
      return series
                 ? series->at(visit.checks.back().resumed).value_or(0) - series->at(visit.entered).value_or(0)
                 : 0;
    };
    const trace::Series* taken = view.find(feature_name(name.subject, trace::Quantity::taken));
    if (in_visit(&tried) > 1)
      found.push_back(
          {{trace::CountSource::code, std::string(name.subject), tried.file, tried.line}, in_visit(taken)});
  }
  return found;
}

}  // namespace perfcast::forecast
