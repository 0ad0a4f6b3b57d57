#include "study/driver/open_study.h"

#include <fmt/core.h>

#include <utility>

#include "base/process.h"
#include "collector/command/naming.h"
#include "collector/profile/profile.h"
#include "forecast/drift/tally.h"
#include "study/file/placement.h"
#include "study/recipe/placeholders.h"
#include "study/runners/dry.h"
#include "study/runners/local.h"
#include "study/runners/probe_trial.h"
#include "study/runners/slurm.h"

namespace perfcast::study {

// Enough to hide the queue's delay, and few enough that a search still learns from most earlier trials.
constexpr size_t default_batch_jobs = 8;

OpenStudy::OpenStudy(StudyOptions options, base::Warn warn)
    : options_(std::move(options)), warn_(std::move(warn)) {
  if (!options_.job.empty()) {
    study_ = placement_study(options_.job, options_.cores, options_.table.fixed, warn_);
    return;
  }
  if (!options_.file) {
    measurements_ = measurements_in(base::read_table(*options_.table_file), options_.table, warn_);
    return;
  }
  study_ = read_study(*options_.file, options_.table.fixed, warn_, {}, options_.command.value_or(""));
  if (study_->recipe.command.empty())
    throw base::BadInput(*options_.file + ":1: the study has no command",
                         "add one above the first table, such as: command = \"./solve --tile {tile}\"; or "
                         "give --command LINE");
  check_measures();
}

void OpenStudy::check_measures() const {
  const Recipe& recipe = study_->recipe;
  const Measure second = recipe.second_objective.value_or(Measure());
  const Measure limited = recipe.limited.value_or(Measure());
  if (options_.probe && (!can_forecast(recipe.objective) || !can_forecast(second)))
    throw base::BadInput(
        *options_.file +
            ": --probe forecasts only time and memory, as a job that skips work prints false results",
        "leave out --probe, or take wall time or feature = \"node_memory_bytes\" as the objective");
  if (options_.probe && !options_.confirm && !can_forecast(limited))
    throw base::BadInput(*options_.file + ": only a whole run can tell whether a trial keeps the [limit]",
                         "leave out --no-confirm");
  const bool runs_at_once = options_.parallel.value_or(goes_to_slurm() ? default_batch_jobs : 1) > 1;
  for (const std::string& file : {recipe.objective.json, second.json, limited.json}) {
    if (runs_at_once && !file.empty() && !mentions(file, trial_dir))
      throw base::BadInput(fmt::format("{}: trials that run at once may all write {}", *options_.file, file),
                           "have the command write it into {trial_dir}, or give --parallel 1");
  }
}

bool OpenStudy::goes_to_slurm() const {
  return options_.slurm || options_.sbatch || (!study_->sbatch.empty() && !options_.local);
}

void OpenStudy::start(std::function<void(const Order&)> show) {
  runner_ = make_runner(std::move(show));
  if (journal_) journal_->note_goal(problem().goal);
  loop_.emplace(problem(), *runner_, options_.probe && !options_.dry_run);
}

void OpenStudy::finish() {
  if (journal_) forecast::watch_new_runs(options_.store, app(), machine(), warn_);
}

std::unique_ptr<Runner> OpenStudy::make_runner(std::function<void(const Order&)> show) {
  const size_t slots = options_.parallel.value_or(1);
  if (measurements_)
    return std::make_unique<TableRunner>(*measurements_, Replay{slots, options_.noise, options_.seed});
  if (options_.dry_run) return std::make_unique<DryRunner>(std::move(show));
  if (goes_to_slurm()) return make_slurm_runner();
  journal_.emplace(options_.store, study_->recipe, machine(), options_.fresh, warn_);
  return std::make_unique<LocalRunner>(*journal_, slots, warn_);
}

std::unique_ptr<Runner> OpenStudy::make_slurm_runner() {
  std::vector<std::string> lines = study_->sbatch;
  if (options_.sbatch) lines.push_back(*options_.sbatch);
  const slurm::SbatchOptions sbatch = slurm::plain_job_options(lines);
  if (!base::find_program("sbatch"))
    throw base::Error("sbatch is not on the PATH",
                      "run this on a login node, or run the trials here with --local");
  journal_.emplace(options_.store, study_->recipe, slurm_place(sbatch, options_.machine, warn_),
                   options_.fresh, warn_);
  return std::make_unique<SlurmRunner>(*journal_, sbatch, options_.parallel.value_or(default_batch_jobs),
                                       options_.machine, warn_);
}

std::string OpenStudy::app() const {
  if (study_) return study_->recipe.app;
  const std::string name = std::filesystem::path(*options_.table_file).filename();
  return name == "-" ? "table" : name.substr(0, name.find('.', 1));
}

std::string OpenStudy::machine() const {
  if (options_.machine) return *options_.machine;
  // A login node need not be like the nodes that run the jobs.
  const auto of_jobs = journal_ ? machine_of_jobs(journal_->folder()) : std::nullopt;
  return of_jobs ? *of_jobs : collector::default_machine();
}

models::Target OpenStudy::objective() const {
  const std::string feature = study_ ? study_->recipe.objective.feature : "";
  return {models::TargetKind::objective, feature.empty() ? "the objective" : feature,
          models::target_unit_named(collector::unit_of(feature))};
}

std::vector<std::string> OpenStudy::lines_of(const Point& point) const {
  if (!study_) return {};
  const Steps steps = steps_of(study_->recipe, problem().space.params_of(point), any_trial_folder);
  std::vector<std::string> lines;
  if (!steps.build.empty())
    lines.push_back(typed_line(steps.build, build_environment(study_->recipe, steps)));
  lines.push_back(typed_line(steps.command, steps.environment));
  return lines;
}

forecast::TrainingRuns OpenStudy::stored_runs() const {
  const collector::Store store(options_.store, warn_);
  std::vector<base::Run> runs = store.runs({app(), machine()});
  const size_t others = std::erase_if(
      runs, [ids = journal_->run_ids()](const base::Run& run) { return !ids.contains(run.id); });
  if (others > 0)
    warn_(fmt::format(
        "the model leaves out {} runs of {} that are not of this study; `perfcast train` uses all", others,
        app()));
  return forecast::gather_runs(store, app(), machine(), std::move(runs));
}

}  // namespace perfcast::study
