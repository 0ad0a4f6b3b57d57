#include "instrument/guard/script/series.h"

#include <algorithm>
#include <cstdlib>
#include <functional>

namespace perfcast::guard {

SeriesTurn CommandSeries::place(const std::string& command) {
  constexpr const char* digits = "0123456789";
  std::string shape;
  std::vector<double> numbers;
  for (size_t at = 0; at < command.size();) {
    const size_t first = std::min(command.find_first_of(digits, at), command.size());
    shape.append(command, at, first - at).append("#");
    at = std::min(command.find_first_not_of(digits, first), command.size());
    numbers.push_back(
        static_cast<double>(std::strtoull(command.substr(first, at - first).c_str(), nullptr, 10)));
  }
  Latest& latest = by_shape_[std::hash<std::string>()(shape)];
  std::vector<double> steps;
  if (latest.numbers.size() == numbers.size())
    std::ranges::transform(numbers, latest.numbers, std::back_inserter(steps), std::minus());
  const bool goes_on = !steps.empty() && (latest.turn.index == 0 || steps == latest.steps);
  latest = {goes_on ? SeriesTurn{latest.turn.series, latest.turn.index + 1} : SeriesTurn{++count_, 0},
            std::move(numbers), std::move(steps)};
  return latest.turn;
}

}  // namespace perfcast::guard
