#include "study/space/parameter.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "base/number.h"

namespace perfcast::study {
namespace {

constexpr int step_digits = 15;  // All that a double has, so that 0.1 + 0.2 is 0.3.
// A real parameter keeps so many digits of its range's width, which is short to type and fine enough to tune.
constexpr int real_digits = 5;

double rounded(double value, int digits) {
  return base::parse_number(fmt::format("{:.{}g}", value, std::clamp(digits, 1, step_digits)))
      .value_or(value);
}

int magnitude(double value) { return static_cast<int>(std::floor(std::log10(std::abs(value)))); }

}  // namespace

Parameter::Parameter(std::string name, const std::vector<std::string>& spellings) : name_(std::move(name)) {
  std::map<double, std::string> numbers;
  for (const std::string& spelling : spellings) {
    if (!places_.emplace(spelling, static_cast<double>(values_.size())).second) continue;
    spellings_.push_back(spelling);
    values_.push_back(static_cast<double>(values_.size()));
    // "7" and "007" are two values to a command, so they cannot be one number.
    const auto number = base::parse_number(spelling);
    is_word_ = is_word_ || !number || !numbers.emplace(*number, spelling).second;
  }
  if (is_word_) return;
  size_t place = 0;
  for (const auto& [number, spelling] : numbers) {
    values_[place] = number;
    spellings_[place++] = spelling;
  }
}

Parameter::Parameter(std::string name, const Range& range) : name_(std::move(name)), range_(range) {}

void Parameter::make_conditional(Condition condition) {
  condition_ = std::move(condition);
  resting_value_ = value_at(0.5);
}

double Parameter::count() const {
  if (!range_) return static_cast<double>(values_.size());
  if (range_->step == 0) return range_->min == range_->max ? 1 : std::numeric_limits<double>::infinity();
  return std::floor(rounded((range_->max - range_->min) / range_->step, step_digits - 2)) + 1;
}

double Parameter::value_number(size_t index) const {
  if (!range_) return values_[index];
  const double offset = static_cast<double>(index) * range_->step;
  const double value = range_->min + offset;
  if (value == std::floor(value)) return value;
  // The sum has only the digits that its larger term has: -0.3 + 3 * 0.1 is 0.
  const int lost = magnitude(std::max(std::abs(range_->min), offset)) - magnitude(value);
  return lost >= step_digits ? 0 : rounded(value, step_digits - lost);
}

double Parameter::value_at(double position) const {
  position = std::clamp(position, 0.0, 1.0);
  if (const double all = count(); std::isfinite(all)) {
    const double index =
        range_ && range_->log && all > 1
            ? range_->min / range_->step * (std::pow(1 + all * range_->step / range_->min, position) - 1)
            : position * all;
    return value_number(static_cast<size_t>(std::min(index, all - 1)));
  }
  const auto [min, max, step, log] = *range_;
  const double value = log ? min * std::pow(max / min, position) : std::lerp(min, max, position);
  if (value == 0) return 0;
  const int finer = std::max(magnitude(value) - magnitude(max - min), 0);
  return std::clamp(rounded(value, real_digits + finer), min, max);
}

size_t Parameter::place_of(double value) const {
  return std::ranges::lower_bound(values_, value) - values_.begin();
}

double Parameter::position_of(double value) const {
  if (!range_)
    return values_.size() < 2
               ? 0
               : static_cast<double>(place_of(value)) / static_cast<double>(values_.size() - 1);
  const auto [min, max, step, log] = *range_;
  if (min == max) return 0;
  value = std::clamp(value, min, max);
  return log ? std::log(value / min) / std::log(max / min) : (value - min) / (max - min);
}

bool Parameter::holds(double value) const {
  if (!range_) return std::ranges::binary_search(values_, value);
  if (value < range_->min || value > range_->max) return false;
  return range_->step == 0 ||
         value == value_number(static_cast<size_t>(std::round((value - range_->min) / range_->step)));
}

void Parameter::respell(const std::string& spelling, const std::string& stand_in) {
  stand_ins_[*read(spelling)] = stand_in;
}

std::string Parameter::spell(double value) const {
  const auto stand_in = stand_ins_.find(value);
  return stand_in == stand_ins_.end() ? spell_as_given(value) : stand_in->second;
}

std::string Parameter::spell_as_given(double value) const {
  return !range_ && holds(value) ? spellings_[place_of(value)] : fmt::to_string(value);
}

std::optional<double> Parameter::read(std::string_view text) const {
  for (const auto& [value, stand_in] : stand_ins_) {
    if (stand_in == text) return value;
  }
  if (!is_word_) return base::parse_number(text);
  const auto found = places_.find(text);
  return found == places_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> names_of(const std::vector<Parameter>& parameters) {
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const Parameter& parameter : parameters) names.push_back(parameter.name());
  return names;
}

}  // namespace perfcast::study
