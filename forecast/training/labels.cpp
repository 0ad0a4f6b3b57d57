#include "forecast/training/labels.h"

#include "base/number.h"
#include "base/words.h"
#include "collector/formats/row_labels.h"

namespace perfcast::forecast {
namespace {

// Counted up from 0 or 1, or a stretch of a cluster's large job numbers.
bool are_serial(const std::set<std::string_view>& values) {
  std::set<double> numbers;
  for (const std::string_view value : values) numbers.insert(base::parse_number(value).value_or(0));
  const double span = *numbers.rbegin() - *numbers.begin();
  return span < std::max(static_cast<double>(values.size()), *numbers.begin() / 2);
}

bool is_label(const std::string& name, const std::vector<base::Run>& runs) {
  // The next run has another, and their order means nothing.
  if (base::is_among(base::squeezed(name), {"seed", "randomseed", "rngseed", "randomstate"})) return true;
  // Alone in its table, a column of repeat=1, 2, 3 counts as what was varied, which the user said it is.
  base::Table table{.columns = {name}};
  std::set<std::string_view> values;
  for (const base::Run& run : runs) {
    const auto value = run.params.find(name);
    if (value == run.params.end()) continue;
    table.rows.push_back({.cells = {value->second}});
    values.insert(value->second);
  }
  if (collector::may_name_a_serial(name) && (values.size() < table.rows.size() || !are_serial(values)))
    return false;
  // A few values that recur may well name the inputs: job=1 and job=2, or the days of a simulation.
  return 2 * values.size() > table.rows.size() && collector::only_labels_rows(table, 0);
}

}  // namespace

std::set<std::string> find_labels(const std::vector<base::Run>& runs) {
  std::set<std::string> labels = base::parameter_names(runs);
  std::erase_if(labels, [&](const std::string& name) { return !is_label(name, runs); });
  return labels;
}

std::set<std::string> drop_labels(std::vector<base::Run>& runs) {
  std::set<std::string> labels = find_labels(runs);
  for (base::Run& run : runs)
    std::erase_if(run.params, [&](const auto& param) { return labels.contains(param.first); });
  return labels;
}

}  // namespace perfcast::forecast
