#include <fmt/chrono.h>
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/files.h"
#include "base/local_time.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "forecast/drift/change.h"
#include "forecast/progress/input_names.h"
#include "forecast/shelf/model_shelf.h"
#include "forecast/shelf/stored_models.h"
#include "forecast/training/labels.h"
#include "forecast/training/source.h"
#include "forecast/training/training.h"
#include "study/journal/journal.h"

namespace perfcast::cli {
namespace {

constexpr size_t drivers_shown = 8;

void print_part(const char* source, const models::Regression& regression, const models::ProbeModel* probe) {
  fmt::print("\nFrom {}, the cross-validated error is {}.", source, percent_text(regression.error()));
  std::vector<std::vector<std::string>> rows;
  for (const models::Driver& driver : regression.drivers()) {
    if (rows.size() == drivers_shown) break;
    const std::string place = forecast::place_of(probe, driver.input);
    rows.push_back({percent_text(driver.share), forecast::describe_input(driver.input, place),
                    std::isnan(driver.exponent) ? "" : fmt::format("to the power {:.2f}", driver.exponent),
                    place});
  }
  fmt::print("{}\n", rows.empty() ? " Nothing that was recorded explains the differences in time."
                                  : " The time follows:");
  print_columns(rows, "rlll", "  ");
  if (probe && probe->noise > 0)
    fmt::print("Equal runs seem to vary by {}, which intervals allow for too.\n", percent_text(probe->noise));
}

nlohmann::json json_of_part(const models::Regression& regression, const models::ProbeModel* probe) {
  nlohmann::json drivers = nlohmann::json::array();
  for (const models::Driver& driver : regression.drivers()) {
    drivers.push_back({{"name", driver.input},
                       {"share", driver.share},
                       {"exponent", driver.exponent},
                       {"place", forecast::place_of(probe, driver.input)}});
  }
  nlohmann::json part = {
      {"runs", regression.examples()}, {"error", regression.error()}, {"drivers", drivers}};
  if (probe) part.update({{"main_loop", probe->point.main_loop}, {"noise", probe->noise}});
  return part;
}

// The probe of a job that is not instrumented only adds to what its parameters tell.
bool leads_by_probe(const models::Model& model) {
  return model.by_probe && (!model.by_probe->sources.empty() || !model.by_parameters);
}

std::vector<std::string> kept_names(const models::Model& model) {
  std::vector<std::string> names;
  if (leads_by_probe(model)) {
    for (const auto& [name, place] : model.by_probe->features) names.push_back(name);
  } else {
    for (const models::Driver& driver : model.by_parameters->regression.drivers())
      names.push_back(driver.input);
  }
  return names;
}

std::string moment(const base::Run& run) {
  return fmt::format("run {:.8} ({:%F %R})", run.id, base::local_time(static_cast<time_t>(run.started)));
}

class Train : public Command {
 public:
  void declare(Flags& flags) override {
    flags.required("APP", app_, "The app to model");
    flags.output("--out", out_, "Also write the model to this file");
    flags.text(
        "--from", "MODEL", from_,
        "Start from another machine's model, so that three runs are enough: a file, APP or APP@MACHINE");
    flags.text("--since", "WHEN", since_,
               "Treat older runs as a source, not as truth: a run, a date, or auto to find the change");
    flags.output("--keep-list", keep_list_,
                 "Write the kept features' names, for a lean build with PERFCAST_KEEP=FILE");
    flags.seed(seed_);
    flags.machine(machine_);
    flags.store(store_);
    flags.json(json_);
  }

  int run() override {
    forecast::TrainingRuns runs = gather();
    failed_ = runs.failed;
    labels_ = forecast::find_labels(runs.runs);
    cut_short_ = runs.runs.size() - forecast::count_successful(runs.runs);
    const models::Model model = train(std::move(runs));
    if (out_) models::save_model(model, *out_);
    if (keep_list_) {
      std::string lines;
      for (const std::string& name : kept_names(model)) lines += name + "\n";
      base::write_file(*keep_list_, lines);
    }
    try {
      forecast::shelve_model(model, store_);
    } catch (const base::Error& fault) {
      if (!out_) throw base::Error(fault.what(), "write the model elsewhere with --out FILE");
      warn(fault.what());
    }
    print(model);
    return 0;
  }

 private:
  forecast::TrainingRuns gather() const {
    const collector::Store store(store_, warn);
    const std::string machine = store.machine_of(app_, machine_);
    std::vector<base::Run> runs = store.runs({app_, machine});
    if (const size_t outdated = study::drop_outdated(runs, store_, app_))
      warn(counted(outdated, "run is", "runs are") + " left out, as their study's inputs have changed since");
    return forecast::gather_runs(store, app_, machine, std::move(runs));
  }

  models::Model train(forecast::TrainingRuns runs) {
    std::optional<models::Model> source;
    if (from_) source = forecast::find_source(*from_, store_, app_, runs.machine, warn);
    const size_t known = source ? forecast::runs_known_to(*source, runs) : 0;
    if (known > 0 && known == runs.runs.size()) {
      warn("the source has learnt from all of these runs, so it has nothing to add");
      source.reset();
    } else if (known > 0) {
      warn(fmt::format("the source has learnt from the first {} runs, so only the {} after them count as new",
                       known, runs.runs.size() - known));
      runs = forecast::runs_between(runs, known, runs.runs.size());
    }
    if (const size_t first = first_trusted_run(runs); first > 0) {
      first_run_ = runs.runs[first];
      source = train_older(forecast::runs_between(runs, 0, first), source);
      runs = forecast::runs_between(runs, first, runs.runs.size());
      check_enough_since(runs);
    }
    models::Model model = forecast::train(runs, seed_, warn, source);
    if (!since_) hint_at_change(runs, model);
    return model;
  }

  // The store's last model has not seen the newest runs, so it shows best whether they differ.
  std::vector<models::Model> shelved(const forecast::TrainingRuns& runs) const {
    const auto model = forecast::shelved_model(store_, app_, runs.machine);
    return model ? std::vector{*model} : std::vector<models::Model>();
  }

  size_t first_trusted_run(const forecast::TrainingRuns& runs) const {
    if (!since_) return 0;
    if (*since_ != "auto") {
      const size_t first = forecast::first_run_since(runs, *since_);
      if (first == 0) warn("no run is older than --since, so all count alike");
      return first;
    }
    const auto change = forecast::find_last_change(runs, shelved(runs), seed_);
    if (!change) warn("the runs show no change, so all count alike; --since also takes a run or a date");
    return change ? change->first : 0;
  }

  models::Model train_older(const forecast::TrainingRuns& older,
                            const std::optional<models::Model>& source) const {
    const size_t needed = forecast::fewest_runs(source.has_value());
    if (const size_t count = forecast::count_successful(older.runs); count < needed) {
      throw base::Error(fmt::format("{} has only {} of the {} successful runs before {} that a source needs",
                                    app_, count, needed, moment(*first_run_)),
                        "name a later run, or leave out --since");
    }
    return forecast::train(older, seed_, [](const std::string&) {}, source);
  }

  void check_enough_since(const forecast::TrainingRuns& newer) const {
    const size_t count = forecast::count_successful(newer.runs);
    if (count >= forecast::fewest_runs(true)) return;
    throw base::Error(fmt::format("{} has only {} of the {} successful runs from {} on that a model needs",
                                  app_, count, forecast::fewest_runs(true), moment(*first_run_)),
                      "record more, or name an earlier run");
  }

  void hint_at_change(const forecast::TrainingRuns& runs, const models::Model& model) {
    std::vector<models::Model> witnesses = shelved(runs);
    witnesses.push_back(model);
    const auto change = forecast::find_change(runs, witnesses, seed_);
    if (!change) return;
    const base::Run& run = runs.runs[change->first];
    change_ = {{"run", run.id}, {"ratio", change->ratio}};
    warn(fmt::format(
        "from {} on, runs take about {:.2g} times as long as before, and this model mixes both; to follow "
        "the change: perfcast train {} --since {:.8}",
        moment(run), change->ratio, app_, run.id));
  }

  void print(const models::Model& model) const {
    const auto& probe = model.by_probe;
    const auto& parameters = model.by_parameters;
    const models::Regression& first = leads_by_probe(model) ? probe->regression : parameters->regression;
    const size_t runs = models::runs_of(model);
    if (json_) {
      nlohmann::json all = {{"app", model.app},
                            {"machine", model.machine},
                            {"runs", runs},
                            {"error", first.error()},
                            {"lower_bounds", cut_short_},
                            {"left_out", failed_},
                            {"features", kept_names(model)}};
      if (probe) all["from_probe"] = json_of_part(probe->regression, &*probe);
      if (parameters) all["from_parameters"] = json_of_part(parameters->regression, nullptr);
      if (model.source) all["source"] = forecast::help_json(model);
      if (first_run_) all["since"] = first_run_->id;
      if (!change_.is_null()) all["change"] = change_;
      return print_json(all);
    }
    fmt::print("Trained {} on {} runs on {}.\n", printable(model.app), runs, printable(model.machine));
    if (cut_short_ > 0)
      fmt::print("{} cut short, and taken as a lower bound.\n", counted(cut_short_, "run was", "runs were"));
    if (failed_ > 0) fmt::print("{} left out.\n", counted(failed_, "failed run was", "failed runs were"));
    if (!labels_.empty())
      fmt::print("Left out as labels of the runs: {}.\n",
                 printable(fmt::to_string(fmt::join(labels_, ", "))));
    if (first_run_) fmt::print("Those before {} are the source.\n", moment(*first_run_));
    std::istringstream help(forecast::describe_help(model));
    for (std::string line; std::getline(help, line);) fmt::print("{}\n", printable(line));
    if (probe) print_part("a probe", probe->regression, &*probe);
    if (parameters) print_part("parameters", parameters->regression, nullptr);
    fmt::print("\nnext: perfcast predict {} {}\n", printable(model.app),
               leads_by_probe(model) ? "-- COMMAND"
               : probe               ? "--param NAME=VALUE [-- COMMAND]"
                                     : "--param NAME=VALUE");
  }

  std::string app_;
  std::optional<std::string> out_;
  std::optional<std::string> from_;
  std::optional<std::string> since_;
  std::optional<std::string> keep_list_;
  std::optional<std::string> machine_;
  std::filesystem::path store_;
  uint64_t seed_ = 0;
  bool json_ = false;

  std::optional<base::Run> first_run_;  // of those that count as truth, where older ones do not
  size_t cut_short_ = 0;
  size_t failed_ = 0;
  std::set<std::string> labels_;
  nlohmann::json change_;  // one that the model ignores
};

}  // namespace

constinit const Subcommand train_command = {"train", "Fit a model to an app's runs",
                                            "perfcast train lulesh --out lulesh.model --keep-list keep.txt\n"
                                            "  perfcast train lulesh --from old-cluster.model\n"
                                            "  perfcast train lulesh --since auto",
                                            make<Train>};

}  // namespace perfcast::cli
