#include "forecast/training/phase_sum.h"

#include <algorithm>

#include "forecast/course/extents.h"
#include "forecast/course/learning.h"

namespace perfcast::forecast {
namespace {

constexpr size_t most_compared_runs = 12;
constexpr double least_share = 0.05;

// Keeps the products that fit the other run too, if any does.
void narrow(models::CoursePhase& phase, const models::Course& other) {
  const auto same = std::ranges::find(other.phases, phase.loop, &models::CoursePhase::loop);
  if (same == other.phases.end() || same->extents.size() != phase.extents.size()) return;
  for (size_t i = 0; i < phase.extents.size(); ++i) {
    auto both = phase.extents[i].products;
    std::erase_if(both, [&](const auto& product) {
      return std::ranges::count(same->extents[i].products, product) == 0;
    });
    if (!both.empty()) phase.extents[i].products = std::move(both);
  }
}

}  // namespace

std::optional<models::Course> common_course(std::vector<ObservedRun> runs, const std::string& main_loop) {
  if (runs.empty()) return std::nullopt;
  std::ranges::sort(runs, std::greater(), &ObservedRun::seconds);
  models::Course course = course_of(*runs.front().stage, runs.front().seconds);
  const auto main = std::ranges::find(course.phases, main_loop, &models::CoursePhase::loop);
  if (main != course.phases.end()) course.phases.erase(course.phases.begin(), main);
  std::erase_if(course.phases,
                [&](const auto& phase) { return phase.seconds < least_share * course.seconds; });
  if (course.phases.size() < 2) return std::nullopt;
  const auto is_unseen = [&](const std::string& name) {
    return std::ranges::any_of(runs, [&](const ObservedRun& run) { return !run.inputs->contains(name); });
  };
  for (models::CoursePhase& phase : course.phases) {
    phase.curve.clear();
    for (models::Extent& extent : phase.extents)
      std::erase_if(extent.products,
                    [&](const auto& product) { return std::ranges::any_of(product, is_unseen); });
  }
  for (size_t i = 1; i < std::min(runs.size(), most_compared_runs); ++i) {
    const models::Course other = course_of(*runs[i].stage, runs[i].seconds);
    for (models::CoursePhase& phase : course.phases) narrow(phase, other);
  }
  for (models::CoursePhase& phase : course.phases) {
    for (models::Extent& extent : phase.extents)
      extent.products.resize(std::min<size_t>(extent.products.size(), 1));
    if (growth_of(phase, course.values, course.values).is_guessed) return std::nullopt;
  }
  keep_named_values(course);
  return course;
}

}  // namespace perfcast::forecast
