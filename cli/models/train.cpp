#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/subcommands.h"
#include "forecast/estimate/inputs.h"
#include "forecast/train_app.h"
#include "forecast/training/source.h"
#include "models/regression/counts.h"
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
  if (const auto counts = models::scaled_inputs(regression); !counts.empty())
    fmt::print("Beyond the trained {}, a curve that allows for worse scaling answers.\n",
               printable(fmt::to_string(fmt::join(counts, " and "))));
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
  if (!probe) part["scaling"] = models::scaled_inputs(regression);
  if (probe) part.update({{"main_loop", probe->point.main_loop}, {"noise", probe->noise}});
  return part;
}

class Train : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.required("APP", options_.app, "The app to model");
    flags.output("--out", options_.out, "Also write the model to this file");
    flags.text(
        "--from", "MODEL", options_.from,
        "Start from another machine's model, so that three runs are enough: a file, APP or APP@MACHINE");
    flags.text("--since", "WHEN", options_.since,
               "Treat older runs as a source, not as truth: a run, a date, or auto to find the change");
    flags.output("--keep-list", options_.keep_list,
                 "Write the kept features' names, for a lean build with PERFCAST_KEEP=FILE");
    flags.seed(options_.seed);
    flags.machine(options_.machine);
    flags.store(options_.store);
    flags.json(json_);
  }

  int run() override {
    options_.outdated_runs = study::outdated_run_ids(options_.store, options_.app);
    print(forecast::train_app(options_, warn));
    return 0;
  }

 private:
  void print(const forecast::TrainedApp& trained) const {
    const auto& [model, cut_short, failed, labels, since, change] = trained;
    const auto& probe = model.by_probe;
    const auto& parameters = model.by_parameters;
    const models::Regression& first =
        forecast::leads_by_probe(model) ? probe->regression : parameters->regression;
    const size_t runs = models::runs_of(model);
    if (json_) {
      nlohmann::json all = {{"app", model.app},
                            {"machine", model.machine},
                            {"runs", runs},
                            {"error", first.error()},
                            {"lower_bounds", cut_short},
                            {"left_out", failed},
                            {"features", forecast::kept_names(model)}};
      if (probe) all["from_probe"] = json_of_part(probe->regression, &*probe);
      if (parameters) all["from_parameters"] = json_of_part(parameters->regression, nullptr);
      if (model.source) all["source"] = forecast::help_json(model);
      if (since) all["since"] = since->id;
      if (change) all["change"] = {{"run", change->run}, {"ratio", change->ratio}};
      return print_json(all);
    }
    fmt::print("Trained {} on {} runs on {}.\n", printable(model.app), runs, printable(model.machine));
    if (cut_short > 0)
      fmt::print("{} cut short, and taken as a lower bound.\n", counted(cut_short, "run was", "runs were"));
    if (failed > 0) fmt::print("{} left out.\n", counted(failed, "failed run was", "failed runs were"));
    if (!labels.empty())
      fmt::print("Left out as labels of the runs: {}.\n", printable(fmt::to_string(fmt::join(labels, ", "))));
    if (since) fmt::print("Those before {} are the source.\n", forecast::moment_of(*since));
    for (const std::string& line : forecast::describe_help(model)) fmt::print("{}\n", printable(line));
    if (probe) print_part("a probe", probe->regression, &*probe);
    if (parameters) print_part("parameters", parameters->regression, nullptr);
    fmt::print("\nnext: perfcast predict {} {}\n", printable(model.app),
               forecast::leads_by_probe(model) ? "-- COMMAND"
               : probe                         ? "--param NAME=VALUE [-- COMMAND]"
                                               : "--param NAME=VALUE");
  }

  forecast::TrainOptions options_;
};

}  // namespace

constinit const Subcommand train_command = {"train", "Fit a model to an app's runs",
                                            "perfcast train lulesh --out lulesh.model --keep-list keep.txt\n"
                                            "  perfcast train lulesh --from old-cluster.model\n"
                                            "  perfcast train lulesh --since auto",
                                            make<Train>};

}  // namespace perfcast::cli
