#include "study/journal/objectives.h"

#include "study/journal/journal.h"

namespace perfcast::study {

collector::RunObjectives objectives_of(const std::vector<base::Run>& runs, const std::filesystem::path& store,
                                       const base::Warn& warn) {
  std::set<std::string> apps;
  for (const base::Run& run : runs) {
    if (!run.command.empty()) apps.insert(run.app);
  }
  const auto has_own_measure = [](const Recipe& recipe) {
    return !recipe.objective.is_wall_time() || recipe.second_objective;
  };
  collector::RunObjectives all;
  for (const std::string& app : apps) {
    for (const StudyRecord& record : read_records(store, app, warn, has_own_measure)) {
      const std::vector<std::string> names = objective_names(record.recipe);
      for (const Outcome& outcome : record.outcomes) {
        // A trial that was begun again has the runs of its first attempt too, and one that failed a last run
        // with no value.
        const std::vector<std::string>& ids = record.runs_of_trials.at(outcome.order.number);
        if (ids.size() < outcome.seconds.size()) continue;
        const size_t first = ids.size() - outcome.seconds.size();
        for (size_t i = 0; i < outcome.values.size(); ++i) {
          if (!record.recipe.objective.is_wall_time()) all[ids[first + i]][names[0]] = outcome.values[i];
          if (i < outcome.second_values.size() && !record.recipe.second_objective->is_wall_time())
            all[ids[first + i]][names[1]] = outcome.second_values[i];
        }
      }
    }
  }
  return all;
}

}  // namespace perfcast::study
