#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/duration.h"
#include "base/files.h"
#include "base/table/table.h"
#include "cli/jobs/jobs.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "scheduler/model/evaluation.h"
#include "scheduler/simulator/workload.h"

namespace perfcast::cli {
namespace {

using scheduler::Predictor;
using Evaluations = std::map<Predictor, scheduler::Evaluation>;

class JobsEvaluate : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.required("LOG", log_, job_log_help);
    flags.text("--partition", "PARTITION", partition_, "Use only this partition's jobs");
    flags.output("--out", out_, "Write the model's prediction for each job, as CSV");
    flags.json(json_);
  }

  int run() override {
    const scheduler::JobLog log = scheduler::read_usable_jobs(log_, partition_);
    Evaluations results;
    for (const Predictor predictor :
         {Predictor::request, Predictor::last2, Predictor::same_request, Predictor::model}) {
      results[predictor] = scheduler::evaluate(log.jobs, predictor);
    }
    if (out_) write_predictions(log, results[Predictor::model]);
    json_ ? print_document(log, results) : print_text(log, results);
    return 0;
  }

 private:
  void write_predictions(const scheduler::JobLog& log, const scheduler::Evaluation& model) const {
    base::Table table = {.columns = {"job", "predicted"}};
    for (size_t i = 0; i < log.jobs.size(); ++i) {
      table.rows.push_back({.cells = {log.jobs[i].id, std::to_string(model.predicted[i])}});
    }
    base::write_file(*out_, base::format_csv(table));
  }

  static void print_document(const scheduler::JobLog& log, const Evaluations& results) {
    nlohmann::json document = json_of(log);
    for (const auto& [predictor, result] : results) {
      document["predictors"][std::string(name_of(predictor))] = {
          {"accuracy", result.accuracy}, {"mae", result.mae}, {"under", result.under}};
    }
    document["predictors"]["model"]["coverage"] = results.at(Predictor::model).coverage;
    print_json(document);
  }

  void print_text(const scheduler::JobLog& log, const Evaluations& results) const {
    print_job_counts(log);
    fmt::print("\n");
    std::vector<std::vector<std::string>> rows = {{"predictor", "accuracy", "mean error", "too short"}};
    for (const auto& [predictor, result] : results) {
      rows.push_back({std::string(name_of(predictor)), fmt::format("{:.1f}%", 100 * result.accuracy),
                      base::format_duration(result.mae), percent_text(result.under)});
    }
    print_columns(rows, "lrrr");
    fmt::print("\nthe model's 90% intervals held {} of the run times\n",
               percent_text(results.at(Predictor::model).coverage));
    fmt::print("see what backfill would gain with: perfcast jobs simulate {}\n", printable(log_));
  }

  std::string log_;
  std::optional<std::string> partition_;
  std::optional<std::string> out_;
};

}  // namespace

constinit const Subcommand jobs_evaluate_command = {
    "jobs evaluate", "Tell how well a log's run times could have been predicted",
    "perfcast jobs evaluate sacct.txt --out predictions.csv", make<JobsEvaluate>};

}  // namespace perfcast::cli
