#include "study/space/point.h"

#include <algorithm>
#include <cmath>

#include "base/number.h"

namespace perfcast::study {
namespace {

size_t index_of(const std::vector<Parameter>& parameters, const std::string& name) {
  return std::ranges::find(parameters, name, &Parameter::name) - parameters.begin();
}

Expression::Value value_in(const Parameter& parameter, double value) {
  if (std::isnan(value)) return Expression::Unknown();
  return parameter.is_word() ? Expression::Value(parameter.spell_as_given(value)) : value;
}

// Tries each condition once, however many others depend on it.
class Presence {
 public:
  Presence(const std::vector<Parameter>& parameters, const Point& point)
      : parameters_(parameters), point_(point) {}

  bool has(size_t index) {
    const std::optional<Condition>& condition = parameters_[index].condition();
    if (!condition) return true;
    if (const auto found = known_.find(index); found != known_.end()) return found->second;
    return known_[index] = condition->holds([&](const std::string& name) {
      const size_t parent = index_of(parameters_, name);
      return value_in(parameters_[parent], has(parent) ? point_[parent] : no_value);
    });
  }

 private:
  const std::vector<Parameter>& parameters_;
  const Point& point_;
  std::map<size_t, bool> known_;
};

void add_after_parents(const std::vector<Parameter>& parameters, size_t index, std::vector<size_t>& order) {
  if (std::ranges::count(order, index) > 0) return;
  if (const std::optional<Condition>& condition = parameters[index].condition())
    for (const size_t parent : condition->uses) add_after_parents(parameters, parent, order);
  order.push_back(index);
}

}  // namespace

const Rule* broken_rule(const std::vector<Rule>& rules, const std::vector<Parameter>& parameters,
                        const Point& point) {
  const auto found =
      std::ranges::find_if(rules, [&](const Rule& rule) { return !rule.holds(parameters, point); });
  return found == rules.end() ? nullptr : &*found;
}

bool is_present(const std::vector<Parameter>& parameters, const Point& point, size_t index) {
  return Presence(parameters, point).has(index);
}

Point settled(const std::vector<Parameter>& parameters, Point point) {
  Presence presence(parameters, point);
  for (size_t i = 0; i < point.size(); ++i) {
    if (!presence.has(i)) point[i] = parameters[i].resting_value();
  }
  return point;
}

Expression::Lookup lookup_in(const std::vector<Parameter>& parameters, const Point& point) {
  return [&](const std::string& name) {
    const size_t i = index_of(parameters, name);
    const std::optional<Condition>& condition = parameters.at(i).condition();
    if (!condition || std::isnan(point[i]) || is_present(parameters, point, i))
      return value_in(parameters[i], point[i]);
    const std::optional<double> number = base::parse_number(condition->otherwise.value_or(""));
    return number ? Expression::Value(*number) : Expression::Unknown();
  };
}

std::vector<size_t> parents_first(const std::vector<Parameter>& parameters,
                                  const std::vector<size_t>& indices) {
  std::vector<size_t> order;
  for (const size_t index : indices) add_after_parents(parameters, index, order);
  return order;
}

}  // namespace perfcast::study
