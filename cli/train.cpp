#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "forecast/model_shelf.h"
#include "forecast/observation.h"
#include "forecast/training.h"

namespace perfcast::cli {
namespace {

constexpr size_t drivers_shown = 8;

std::string place_of(const models::ProbeModel* probe, const std::string& input) {
  if (!probe) return "";
  const auto features = forecast::features_behind(input);
  const auto found = probe->features.find(input == forecast::pace_input ? probe->point.main_loop
                                          : features.empty()            ? ""
                                                                        : features.front());
  return found == probe->features.end() ? "" : found->second;
}

// In the source's words: the place stands for the file in the name.
std::string describe(const std::string& input, const std::string& place) {
  if (place.empty()) return input;
  if (input == forecast::pace_input) return "seconds per iteration of the main loop";
  if (input.ends_with(forecast::as_seconds)) return "the main loop's iterations times its pace";
  if (input.ends_with(forecast::as_iterations)) return "the main loop's iterations";
  return input.substr(input.find(':') + 1);
}

void print_part(const char* source, const models::Regression& regression, const models::ProbeModel* probe) {
  fmt::print("\nFrom {}, the cross-validated error is {}.", source, percent_text(regression.error()));
  std::vector<std::vector<std::string>> rows;
  for (const models::Driver& driver : regression.drivers()) {
    if (rows.size() == drivers_shown) break;
    const std::string place = place_of(probe, driver.input);
    rows.push_back({percent_text(driver.share), describe(driver.input, place),
                    std::isnan(driver.exponent) ? "" : fmt::format("to the power {:.2f}", driver.exponent),
                    place});
  }
  fmt::print("{}\n", rows.empty() ? " Nothing that was recorded explains the differences in time."
                                  : " The time follows:");
  print_columns(rows, "rlll", "  ");
  if (probe && probe->noise > 0)
    fmt::print("Equal runs seem to vary by {}, which intervals allow for too.\n", percent_text(probe->noise));
}

nlohmann::json json_of(const models::Regression& regression, const models::ProbeModel* probe) {
  nlohmann::json drivers = nlohmann::json::array();
  for (const models::Driver& driver : regression.drivers()) {
    drivers.push_back({{"name", driver.input},
                       {"share", driver.share},
                       {"exponent", driver.exponent},
                       {"place", place_of(probe, driver.input)}});
  }
  nlohmann::json part = {
      {"runs", regression.examples()}, {"error", regression.error()}, {"drivers", drivers}};
  if (probe) part.update({{"main_loop", probe->point.main_loop}, {"noise", probe->noise}});
  return part;
}

std::vector<std::string> kept_names(const models::Model& model) {
  std::vector<std::string> names;
  if (model.by_probe) {
    for (const auto& [name, place] : model.by_probe->features) names.push_back(name);
  } else {
    for (const models::Driver& driver : model.by_parameters->regression.drivers())
      names.push_back(driver.input);
  }
  return names;
}

class Train : public Command {
 public:
  void declare(Flags& flags) override {
    flags.required("APP", app_, "The app to model");
    flags.text("--out", "FILE", out_, "Also write the model to this file");
    flags.text("--keep-list", "FILE", keep_list_,
               "Write the kept features' names, for a lean build with PERFCAST_KEEP=FILE");
    flags.seed(seed_);
    flags.machine(machine_);
    flags.store(store_);
    flags.json(json_);
  }

  int run() override {
    const models::Model model = forecast::train(gather(), seed_, warn);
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
    return forecast::gather_runs(store, app_, store.machine_of(app_, machine_));
  }

  void print(const models::Model& model) const {
    const auto& probe = model.by_probe;
    const auto& parameters = model.by_parameters;
    const models::Regression& first = probe ? probe->regression : parameters->regression;
    const size_t runs = std::max(first.examples(), parameters ? parameters->regression.examples() : 0);
    if (json_) {
      nlohmann::json all = {{"app", model.app},
                            {"machine", model.machine},
                            {"runs", runs},
                            {"error", first.error()},
                            {"features", kept_names(model)}};
      if (probe) all["from_probe"] = json_of(probe->regression, &*probe);
      if (parameters) all["from_parameters"] = json_of(parameters->regression, nullptr);
      return print_json(all);
    }
    fmt::print("Trained {} on {} runs on {}.\n", printable(model.app), runs, printable(model.machine));
    if (probe) print_part("a probe", probe->regression, &*probe);
    if (parameters) print_part("parameters", parameters->regression, nullptr);
    fmt::print("\nnext: perfcast predict {} {}\n", printable(model.app),
               probe ? "-- COMMAND" : "--param NAME=VALUE");
  }

  std::string app_;
  std::optional<std::string> out_;
  std::optional<std::string> keep_list_;
  std::optional<std::string> machine_;
  std::filesystem::path store_;
  uint64_t seed_ = 0;
  bool json_ = false;
};

}  // namespace

constinit const Subcommand train_command = {"train", "Fit a model to an app's runs",
                                            "perfcast train lulesh --out lulesh.model --keep-list keep.txt",
                                            make<Train>};

}  // namespace perfcast::cli
