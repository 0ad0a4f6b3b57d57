#include "tuner/prior.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/normal.h"
#include "base/number.h"

namespace perfcast::tuner {
namespace {

using study::Parameter;
using study::Point;

constexpr size_t reference_size = 20'000;  // predicted in a fraction of a second
constexpr size_t most_favourites = 200;
constexpr size_t most_remembered = 200'000;
constexpr double any_confidence = 0.9;

models::Value value_for_model(const Parameter& parameter, double value) {
  if (!parameter.is_word()) return value;
  const std::string word = parameter.spell(value);
  const std::optional<double> number = base::parse_number(word);
  return number ? models::Value(*number) : models::Value(word);
}

// A model that knows a parameter as numbers refuses words for it.
bool takes(const models::Regression& regression, const Parameter& parameter) {
  if (!parameter.is_word()) return true;
  std::vector<models::Question> questions;
  for (size_t i = 0; static_cast<double>(i) < parameter.count(); ++i) {
    const double value = parameter.value_number(i);
    if (parameter.spell(value).empty()) continue;
    questions.push_back({{{parameter.name(), value_for_model(parameter, value)}}});
  }
  try {
    regression.predict(questions, any_confidence);
    return true;
  } catch (const base::BadInput&) {
    return false;
  }
}

const models::Regression& regression_of(const models::Model& model) {
  if (model.by_parameters) return model.by_parameters->regression;
  throw base::BadInput(
      fmt::format("the model of {} knows no parameters, so it cannot guide a search", model.app),
      "train it on runs that were recorded by a study or with --param");
}

}  // namespace

Prior::Prior(const models::Model& model, const study::Space& space)
    : regression_(regression_of(model)), space_(space) {
  std::vector<std::string> known;
  for (const models::Driver& driver : regression_.drivers()) known.push_back(driver.input);
  std::vector<std::string> searched;
  bool guides = false;
  for (const Parameter& parameter : space.parameters()) {
    if (parameter.count() > 1) searched.push_back(parameter.name());
    if (std::ranges::count(known, parameter.name()) == 0 || !takes(regression_, parameter)) continue;
    shared_.push_back(parameter.name());
    guides |= parameter.count() > 1;
  }
  if (!guides) {
    throw base::BadInput(
        fmt::format(
            "the model of {} has nothing in common with this search: it depends on {}, and the search "
            "varies {}",
            model.app, known.empty() ? "nothing" : fmt::format("{}", fmt::join(known, ", ")),
            searched.empty() ? "nothing" : fmt::format("{}", fmt::join(searched, ", "))),
        "give the parameters the model's names and kinds of value, or leave out --from");
  }

  study::Random random;
  favourites_ = space.sample(reference_size, random);
  reference_ = predicted_seconds(favourites_);
  std::ranges::sort(reference_);
  std::ranges::stable_sort(favourites_, {}, [&](const Point& point) { return seconds_.at(point); });
  favourites_.resize(std::min(favourites_.size(), most_favourites));
}

std::vector<double> Prior::predicted_seconds(const std::vector<Point>& points) const {
  if (seconds_.size() > most_remembered) seconds_.clear();
  std::vector<const Point*> fresh;
  std::vector<models::Question> questions;
  for (const Point& point : points) {
    if (seconds_.contains(point)) continue;
    fresh.push_back(&point);
    models::Inputs& inputs = questions.emplace_back().inputs;
    for (size_t i = 0; i < point.size(); ++i) {
      const Parameter& parameter = space_.parameters()[i];
      if (std::ranges::count(shared_, parameter.name()) == 0 || !is_present(space_.parameters(), point, i))
        continue;
      const models::Value value = value_for_model(parameter, point[i]);
      if (value != models::Value("")) inputs[parameter.name()] = value;
    }
  }
  const std::vector<models::Prediction> predictions = regression_.predict(questions, any_confidence);
  for (size_t i = 0; i < fresh.size(); ++i) seconds_[*fresh[i]] = predictions[i].seconds;

  std::vector<double> seconds;
  seconds.reserve(points.size());
  for (const Point& point : points) seconds.push_back(seconds_.at(point));
  return seconds;
}

std::vector<double> Prior::scores(const std::vector<Point>& points) const {
  std::vector<double> scores = predicted_seconds(points);
  for (double& score : scores) {
    const auto equal = std::ranges::equal_range(reference_, score);
    const double place = static_cast<double>(equal.begin() - reference_.begin()) + equal.size() / 2.0;
    score = base::normal_quantile((place + 0.5) / static_cast<double>(reference_.size() + 1));
  }
  return scores;
}

}  // namespace perfcast::tuner
