#include "forecast/labels.h"

#include "collector/formats/row_labels.h"
#include "collector/formats/words.h"

namespace perfcast::forecast {
namespace {

bool is_label(const std::string& name, const std::vector<collector::Run>& runs) {
  // The next run has another, and their order means nothing.
  if (collector::is_among(collector::squeezed(name), {"seed", "randomseed", "rngseed", "randomstate"}))
    return true;
  // Alone in its table, a column of repeat=1, 2, 3 counts as what was varied, which the user said it is.
  base::Table table{.columns = {name}};
  std::set<std::string_view> values;
  for (const collector::Run& run : runs) {
    const auto value = run.params.find(name);
    if (value == run.params.end()) continue;
    table.rows.push_back({.cells = {value->second}});
    values.insert(value->second);
  }
  // A few values that recur may well name the inputs: job=1 and job=2, or the days of a simulation.
  return 2 * values.size() > table.rows.size() && collector::only_labels_rows(table, 0);
}

}  // namespace

std::set<std::string> drop_labels(std::vector<collector::Run>& runs) {
  std::set<std::string> labels = collector::parameter_names(runs);
  std::erase_if(labels, [&](const std::string& name) { return !is_label(name, runs); });
  for (collector::Run& run : runs)
    std::erase_if(run.params, [&](const auto& param) { return labels.contains(param.first); });
  return labels;
}

}  // namespace perfcast::forecast
