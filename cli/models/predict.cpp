#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>

#include "base/duration.h"
#include "base/stop_signals.h"
#include "cli/models/batch_probe.h"
#include "cli/models/first_run.h"
#include "cli/models/probe_answer.h"
#include "cli/models/probe_status.h"
#include "cli/models/script_answer.h"
#include "cli/models/script_flags.h"
#include "cli/output.h"
#include "cli/prediction_text.h"
#include "cli/subcommands.h"
#include "collector/command/naming.h"
#include "collector/command/secrets.h"
#include "forecast/drift/tally.h"
#include "forecast/parameters/no_limit.h"
#include "forecast/parameters/parameters.h"
#include "forecast/probe/probe.h"
#include "forecast/shelf/later_runs.h"
#include "forecast/shelf/model_shelf.h"
#include "slurm/memory.h"
#include "slurm/times.h"

namespace perfcast::cli {
namespace {

using base::format_duration;
using models::Prediction;

// As the runs were that a model has learnt from.
base::Table masked_table(const std::string& path) {
  base::Table table = base::read_table(path);
  for (base::Row& row : table.rows) {
    for (size_t column = 0; column < row.cells.size(); ++column)
      row.cells[column] = collector::Secrets().masked(table.columns[column], row.cells[column]);
  }
  return table;
}

class Predict : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.text(
        "MODEL", "", model_,
        "A batch script, an app's name or a model file [with a command, the program's model if it has one]");
    script_.declare(flags);
    flags.params(params_, "Predict from this parameter, without running anything");
    flags.text("--table", "FILE", table_, "Predict each row of a table; - for standard input");
    flags.flag("--no-model", no_model_,
               "Project the job's end from its own progress, even if it has a model");
    probe_.declare(flags);
    flags.text("--sbatch", "OPTIONS", sbatch_, "Probe in a short batch job with these options for sbatch");
    flags.flag("--at-least", accepts_any_bound_,
               "Answer so for any job that shows no end, in place of an error");
    flags.flag("--files", lists_files_, "With --json, list the files that the job has read and written");
    flags.machine(machine_);
    flags.store(store_);
    flags.json(json_);
    flags.job(command_);
  }

  int run() override {
    params_ = collector::masked(params_);  // as in the runs that the model has learnt from
    if (model_ && slurm::is_batch_script(*model_) && !is_model_for_command()) return predict_script();
    if (!script_.arguments.empty())
      throw base::BadInput("one word too many: " + script_.arguments.front(),
                           "put a job's command last, after --");
    if (script_.is_here || script_.probes_anyway)
      throw base::BadInput("--here and --probe are for a batch script", "name one that starts with #!");
    if (!command_.empty()) {
      check_probe_flags();
      if (sbatch_) return probe_in_batch_job(*sbatch_, store_, probe_.options().seconds_in_all());
      probe();
      return 0;
    }
    if (no_model_ || probe_.progress.regex || probe_.progress.total || probe_.progress.step_call ||
        probe_.progress.calls_per_step) {
      throw base::BadInput("--no-model, --progress, --total and the flags for calls are for a probe",
                           "put the job's command last, after --");
    }
    if (sbatch_ || probe_.precision > 0)
      throw base::BadInput(fmt::format("{} is for a probe", sbatch_ ? "--sbatch" : "--precision"),
                           "put the job's command last, after --");
    if (!model_) throw base::BadInput("no model is given", "see: perfcast predict --help");
    const models::Model model =
        forecast::with_later_runs(forecast::find_model(*model_, store_, machine_), store_);
    if (table_) {
      print_table(model);
    } else {
      const Prediction prediction = forecast::predict_from_parameters(model, params_, probe_.confidence);
      print_one(model, model.by_parameters->regression, prediction, std::nullopt);
    }
    return 0;
  }

 private:
  // A program's script may have its app's name.
  bool is_model_for_command() const {
    const bool has_command = !command_.empty() && !command_.front().starts_with('-');
    return has_command || table_ || !params_.empty();
  }

  int predict_script() {
    if (sbatch_) script_.command_line = slurm::SbatchOptions::of_lines({*sbatch_});
    const forecast::ScriptJob job = script_.read(*model_, command_);
    const forecast::ScriptRequest request = script_.request(job, probe_, store_, machine_);
    json_ ? print_json(script_answer_json(job, request, probe_.confidence))
          : print_script_answer(job, request, probe_.confidence);
    return 0;
  }

  void check_probe_flags() const {
    if (table_) throw base::BadInput("a probe takes no --table", "give either that or a command");
    if (model_ && no_model_) throw base::BadInput("both a model and --no-model are given", "leave one out");
    if (model_ && probe_.progress.total && !probe_.progress.regex)
      throw base::BadInput("a model does not use --total by itself",
                           "leave out the model, or give the steps with --param");
    probe_.options();
  }

  void probe() const {
    forecast::ProbeOptions options = probe_.options();
    options.command = command_;
    options.store = store_;
    options.accepts_any_bound = accepts_any_bound_;
    options.params = params_;
    options.machine = machine_ ? *machine_ : collector::default_machine();
    const std::optional<models::Model> model =
        no_model_ ? std::nullopt : forecast::model_for_probe(model_, options, warn);

    try {
      const forecast::Probed probed = probe_with_status(model ? &*model : nullptr, options);
      show_last_lines(probed);
      if (probed.is_modelled)
        return print_one(*model, model->by_probe->regression, probed.prediction, probed);
      if (!json_) return print_first_run(collector::default_app(command_), probed, options);
      nlohmann::json all = json_of(probed.prediction);
      add_probe_fields(probed, lists_files_, all);
      if (probed.projection) all["projection"] = projection_json(probed);
      print_json(all);
    } catch (const forecast::JobFailed& failure) {
      std::fwrite(failure.output.data(), 1, failure.output.size(), stderr);
      throw;
    } catch (const base::Interrupted& interruption) {
      die_of(interruption.signal);
    }
  }

  nlohmann::json json_of(const Prediction& prediction) const {
    // An infinity is written as null.
    return {{"seconds", prediction.seconds},
            {"low", prediction.low},
            {"high", prediction.high},
            {"confidence", probe_.confidence},
            {"extrapolating", prediction.extrapolating},
            {"outside", prediction.outside},
            {"request", request_json(prediction)},
            {"request_seconds", prediction.limit}};
  }

  nlohmann::json json_of(const models::Model& model, const Prediction& prediction, const base::Params& params,
                         const std::optional<forecast::Memory>& memory) const {
    nlohmann::json all = json_of(prediction);
    if (model.target.is_time()) all.update(memory_fields(memory));
    if (prediction.no_limit) all["no_limit"] = forecast::describe_no_limit(prediction, params);
    if (!model.target.is_time())
      all["objective"] = {{"name", model.target.name}, {"unit", name_of(model.target.unit)}};
    return all;
  }

  static void warn_of_weaknesses(const models::Model& model, const models::Regression& regression) {
    if (regression.drivers().empty()) {
      warn(
          "the model found nothing that the time depends on, so it gives the typical time of its runs "
          "whatever the input");
    }
    warn_if_of_forecasts(model);
    if (!model.target.is_time() || regression.limit_is_backed()) return;
    warn(fmt::format(
        "{} runs are too few to back a 99% time limit, so it rests on an assumed spread; record 100 or more",
        regression.examples()));
  }

  // The file lacks what the wider intervals are made from.
  static void warn_if_outdated(const models::Model& model, std::span<const Prediction> predictions) {
    if (model.by_parameters->regression.averages_laws() ||
        std::ranges::none_of(predictions, &Prediction::extrapolating))
      return;
    warn(
        fmt::format("this model is of an older format, whose limits beyond the trained range may be far too "
                    "short; renew it with: perfcast train {}",
                    model.app));
  }

  // Returns the JSON fields that say the same.
  nlohmann::json warn_of_drift(const models::Model& model, forecast::Part part) const {
    const std::optional<forecast::Drift> drift = forecast::find_drift(store_, model, part);
    if (!drift) return nlohmann::json::object();
    warn(forecast::describe_drift(model, part, *drift));
    return {{"drift", {{"runs", drift->runs}, {"outside", drift->outside}, {"ratio", drift->ratio}}}};
  }

  void print_one(const models::Model& model, const models::Regression& regression,
                 const Prediction& prediction, const std::optional<forecast::Probed>& probed) const {
    const std::optional<forecast::Memory> memory =
        probed ? probed->memory : forecast::memory_from_parameters(model, {params_}).front();
    warn_of_weaknesses(model, regression);
    if (!probed) warn_if_outdated(model, {&prediction, 1});
    const nlohmann::json drift =
        warn_of_drift(model, probed ? forecast::Part::probe : forecast::Part::parameters);
    if (json_) {
      nlohmann::json all = json_of(model, prediction, params_, memory);
      all.update(drift);
      if (probed) add_probe_fields(*probed, lists_files_, all);
      return print_json(all);
    }
    if (probed && !probed->is_complete()) return print_lower_bound(model.app, *probed, probe_.in_place);
    const std::string app = printable(model.app);
    if (prediction.no_limit && prediction.no_limit->cause == models::NoLimit::Cause::cut_short) {
      fmt::print("{} will take at least {}", app, format_duration(prediction.low));
    } else {
      fmt::print("{} about {} ({:g}%: {} to {})",
                 !model.target.is_time() ? fmt::format("{}: {} will be", app, printable(model.target.name))
                                         : app + " will take",
                 predicted_text(model, prediction.seconds), 100 * probe_.confidence,
                 predicted_text(model, prediction.low), predicted_text(model, prediction.high));
    }
    fmt::print("{}", and_memory_text(memory));
    if (!probed) {
      fmt::print(" on {}\n", printable(model.machine));
    } else if (probed->finished) {
      fmt::print(", as it ran to its end in the probe\n");
    } else {
      fmt::print(", from a probe of {}\n", format_duration(probed->probe_seconds));
    }
    if (probed) print_phases(*probed);
    if (prediction.extrapolating) fmt::print("  this is beyond the trained range\n");
    if (probed) print_probe_lines(*probed, probe_.in_place);
    if (model.target.is_time()) fmt::print("  {}\n", request_text(prediction, params_, memory));
  }

  void print_table(const models::Model& model) const {
    const auto [table, params, predictions] =
        forecast::predict_from_table(model, masked_table(*table_), params_, probe_.confidence, warn);
    warn_of_weaknesses(model, model.by_parameters->regression);
    warn_if_outdated(model, predictions);
    const auto memories = forecast::memory_from_parameters(model, params);
    nlohmann::json all = warn_of_drift(model, forecast::Part::parameters);
    if (json_) {
      nlohmann::json list = nlohmann::json::array();
      for (size_t i = 0; i < predictions.size(); ++i)
        list.push_back(json_of(model, predictions[i], params[i], memories[i]));
      all["predictions"] = std::move(list);
      return print_json(all);
    }
    std::vector<std::vector<std::string>> rows = {table.columns};
    rows[0].insert(rows[0].end(), {"predicted", "low", "high", model.target.is_time() ? "request" : "", ""});
    const bool has_memory = model.target.is_time() && model.by_parameters->memory;
    if (has_memory) rows[0].insert(rows[0].end() - 1, {"memory", "--mem"});
    for (size_t i = 0; i < predictions.size(); ++i) {
      const Prediction& prediction = predictions[i];
      std::string note = forecast::describe_no_limit(prediction, params[i]);
      if (note.empty() && prediction.extrapolating) note = "beyond the trained range";
      auto& row = rows.emplace_back(table.rows[i].cells);
      for (const double value : {prediction.seconds, prediction.low, prediction.high})
        row.push_back(predicted_text(model, value));
      row.push_back(!model.target.is_time() ? ""
                    : prediction.no_limit   ? "none"
                                            : slurm::format_limit(prediction.limit));
      if (has_memory) {
        const std::optional<forecast::Memory>& memory = memories[i];
        row.push_back(memory ? bytes_text(memory->bytes) : "");
        row.push_back(memory && std::isfinite(memory->limit) ? slurm::format_memory(memory->limit) : "none");
      }
      row.push_back(std::move(note));
    }
    print_columns(rows, std::string(rows[0].size() - 1, 'r') + "l");
  }

  std::optional<std::string> model_;
  base::Params params_;
  std::optional<std::string> table_;
  std::vector<std::string> command_;
  ProbeFlags probe_;
  ScriptFlags script_;
  bool no_model_ = false;
  bool lists_files_ = false;
  bool accepts_any_bound_ = false;
  std::optional<std::string> sbatch_;
  std::optional<std::string> machine_;
  std::filesystem::path store_;
};

}  // namespace

constinit const Subcommand predict_command = {
    "predict", "Predict a job's time and memory from a short probe, from parameters or from a table",
    "perfcast predict -- mpirun -np 8 ./lulesh -s 60\n"
    "  perfcast predict job.sbatch\n"
    "  perfcast predict --progress 'step (\\d+)' --total 5000 -- python train.py\n"
    "  perfcast predict lulesh -- mpirun -np 8 ./lulesh -s 60\n"
    "  perfcast predict lulesh --param size=60 --param ranks=8",
    make<Predict>};

}  // namespace perfcast::cli
