#include "study/front.h"

#include <algorithm>

namespace perfcast::study {

std::vector<const Trial*> front_of(const History& history) {
  const Goal& goal = history.goal();
  const auto costs_of = [&](const Trial* trial) {
    return std::pair(goal.maximize ? -*trial->value : *trial->value,
                     goal.maximize_second ? -*trial->second_value : *trial->second_value);
  };
  std::vector<const Trial*> order;
  for (const Trial& trial : history.trials()) {
    if (trial.may_win() && trial.second_value) order.push_back(&trial);
  }
  std::ranges::stable_sort(order, {}, costs_of);
  std::vector<const Trial*> front;
  for (const Trial* trial : order) {
    if (front.empty() || costs_of(trial).second < costs_of(front.back()).second) front.push_back(trial);
  }
  return front;
}

}  // namespace perfcast::study
