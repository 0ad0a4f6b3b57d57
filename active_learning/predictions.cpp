#include "active_learning/predictions.h"

#include "base/number.h"
#include "models/regression/reweighting.h"

namespace perfcast::active_learning {

std::vector<double> predicted_seconds(const models::Regression& model, const study::Space& space,
                                      const std::vector<study::Point>& points) {
  std::vector<models::Question> questions;
  for (const study::Point& point : points) {
    models::Inputs& inputs = questions.emplace_back().inputs;
    for (size_t place = 0; place < point.size(); ++place) {
      const study::Parameter& parameter = space.parameters()[place];
      if (!is_present(space.parameters(), point, place)) continue;
      // A list of words may hold numbers too, which a model reads as such.
      const std::string word = parameter.is_word() ? parameter.spell(point[place]) : "";
      if (const auto number = parameter.is_word() ? base::parse_number(word) : point[place]) {
        inputs[parameter.name()] = *number;
      } else if (!word.empty()) {
        inputs[parameter.name()] = word;
      }
    }
  }
  return models::plain_seconds(model, questions);
}

}  // namespace perfcast::active_learning
