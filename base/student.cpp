#include "base/student.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "base/bisection.h"

namespace perfcast::base {
namespace {

using std::numbers::pi;

// The chance that |t| stays below sqrt(freedom) * tan(angle), as a finite series in the angle's cosine.
double student_chance(double angle, size_t freedom) {
  const bool is_odd = freedom % 2 == 1;
  const double cosine = std::cos(angle);
  double term = is_odd ? cosine : 1;
  double sum = 0;
  for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  return is_odd ? 2 / pi * (angle + std::sin(angle) * sum) : std::sin(angle) * sum;
}

}  // namespace

double student_margin(double chance, size_t freedom) {
  const double angle =
      bisect(0, pi / 2, [&](double at) { return student_chance(at, freedom) >= chance; }, 31);
  return std::sqrt(static_cast<double>(freedom)) * std::tan(angle);
}

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double scatter_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

}  // namespace perfcast::base
