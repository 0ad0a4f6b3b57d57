#include "bench/models/plain_trees.h"

#include <cmath>
#include <set>

namespace perfcast::bench {
namespace {

using models::Example;

// Numbers as they are, and a code for each word.
std::vector<models::FeatureRow> plain_rows(const std::vector<Example>& examples,
                                           const std::set<std::string>& inputs,
                                           std::map<std::string, double>& codes) {
  std::vector<models::FeatureRow> rows;
  for (const Example& example : examples) {
    models::FeatureRow& row = rows.emplace_back();
    for (const std::string& input : inputs) {
      const auto found = example.question.inputs.find(input);
      if (found == example.question.inputs.end()) {
        row.push_back(NAN);
      } else if (const auto* word = std::get_if<std::string>(&found->second)) {
        row.push_back(codes.emplace(*word, codes.size()).first->second);
      } else {
        row.push_back(std::get<double>(found->second));
      }
    }
  }
  return rows;
}

}  // namespace

double plain_errors(const std::vector<Example>& fitted, const std::vector<Example>& tested,
                    const models::Boosting& boosting) {
  std::vector<double> targets;
  targets.reserve(fitted.size());
  std::set<std::string> inputs;
  for (const Example& example : fitted) {
    targets.push_back(std::log(example.seconds));
    for (const auto& [input, value] : example.question.inputs) inputs.insert(input);
  }
  std::map<std::string, double> codes;
  const models::Trees trees = models::Trees::fit(plain_rows(fitted, inputs, codes), targets, boosting);
  const std::vector<double> logs = trees.predict(plain_rows(tested, inputs, codes));
  double sum = 0;
  for (size_t index = 0; index < tested.size(); ++index)
    sum += std::abs(std::exp(logs[index]) / tested[index].seconds - 1);
  return sum;
}

}  // namespace perfcast::bench
