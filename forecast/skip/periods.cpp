#include "forecast/skip/periods.h"

#include <algorithm>
#include <cmath>

#include "forecast/skip/permit.h"

namespace perfcast::forecast {
namespace {

// At a check, the dividend is that of the iteration before.
struct DividendReading {
  double iteration = 0;
  double dividend = 0;
  bool is_after_jump = false;
};

std::vector<DividendReading> readings_of(const trace::TraceView& view, const trace::LoopVisit& visit,
                                         const trace::Series& dividend) {
  const double skipped = first_skip(visit).value_or(INFINITY);
  std::vector<DividendReading> readings;
  for (const trace::LoopCheck& check : visit.checks) {
    const std::optional<double> value = dividend.at(check.arrived);
    if (value && std::ranges::binary_search(view.process().snapshots, check.arrived))
      readings.push_back({static_cast<double>(check.position) - 1, *value, check.arrived > skipped});
  }
  return readings;
}

}  // namespace

std::vector<PeriodicTest> periodic_tests(const trace::TraceView& view, const trace::LoopVisit& visit,
                                         const std::vector<Followed>& known) {
  std::vector<PeriodicTest> tests;
  for (const auto& [name, dividend, divisor] : view.remainders()) {
    const std::vector<DividendReading> readings = readings_of(view, visit, *dividend);
    const bool is_known = std::ranges::count(known, name, &Followed::feature) > 0;
    const auto before = std::ranges::count(readings, false, &DividendReading::is_after_jump);
    if (before < (is_known ? 1 : 2)) continue;
    const DividendReading& last = readings[before - 1];
    const DividendReading& previous = readings[std::max<ptrdiff_t>(before - 2, 0)];
    PeriodicTest test{
        {trace::CountSource::code, std::string(name), dividend->file, dividend->line},
        std::abs(divisor->changes.back().value),
        is_known ? 1 : (last.dividend - previous.dividend) / (last.iteration - previous.iteration)};
    const auto fits = [&](const DividendReading& reading) {
      return reading.dividend == last.dividend + test.step * (reading.iteration - last.iteration);
    };
    if (test.divisor < 2 || test.step <= 0 || test.step != std::trunc(test.step) ||
        !std::all_of(readings.begin(), readings.begin() + before, fits))
      continue;
    test.follows_jumps = std::ranges::all_of(readings, fits);
    const double offset = last.iteration - last.dividend;
    test.period = {static_cast<uint64_t>(test.divisor),
                   static_cast<uint64_t>(offset - std::floor(offset / test.divisor) * test.divisor)};
    tests.push_back(std::move(test));
  }
  std::ranges::stable_sort(tests, {}, &PeriodicTest::divisor);
  return tests;
}

}  // namespace perfcast::forecast
