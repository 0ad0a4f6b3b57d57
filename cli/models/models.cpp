#include <fmt/chrono.h>

#include <nlohmann/json.hpp>

#include "base/local_time.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "forecast/drift/tally.h"
#include "forecast/history/history.h"
#include "forecast/shelf/stored_models.h"

namespace perfcast::cli {
namespace {

class Models : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.text("APP", "", selection_.app, "List only this app's models");
    flags.machine(selection_.machine);
    flags.store(store_);
    flags.json(json_);
  }

  int run() override {
    for (const std::filesystem::path& file : forecast::stored_models(store_, selection_)) {
      try {
        add(models::load_model(file), file);
      } catch (const base::Error& fault) {
        warn(fmt::format("{} is left out: {}", file.string(), fault.what()));
      }
    }
    add_records();
    if (json_) {
      print_json({{"models", listed_}, {"forecasts", records_}});
      return 0;
    }
    if (listed_.empty()) {
      fmt::print("no models in {}; make one with: perfcast train APP\n", store_.string());
    } else {
      print_columns(rows_, "lllrrrl");
    }
    if (records_.empty()) return 0;
    fmt::print("\n");
    print_columns(record_rows_, "llrrrrr");
    return 0;
  }

 private:
  void add_records() {
    std::map<std::pair<std::string, std::string>, std::vector<forecast::Score>> scores;
    for (const forecast::Score& score : forecast::stored_scores(store_, selection_))
      scores[{score.app, score.machine}].push_back(score);
    for (const auto& [names, own] : scores) {
      const auto [forecasts, miss, inside, beyond, bounds, false_bounds] = forecast::track_record(own);
      records_.push_back({{"app", names.first},
                          {"machine", names.second},
                          {"scored", forecasts},
                          {"median_miss", forecasts > 0 ? nlohmann::json(miss) : nullptr},
                          {"in_interval", inside},
                          {"beyond_limit", beyond},
                          {"lower_bounds", bounds},
                          {"false_lower_bounds", false_bounds}});
      record_rows_.push_back({names.first, names.second, std::to_string(forecasts),
                              forecasts > 0 ? percent_text(miss) : "", std::to_string(inside),
                              std::to_string(beyond),
                              bounds > 0 ? fmt::format("{} of {}", bounds - false_bounds, bounds) : ""});
    }
  }

  void add(const models::Model& model, const std::filesystem::path& file) {
    const time_t trained = std::chrono::system_clock::to_time_t(
        std::chrono::file_clock::to_sys(std::filesystem::last_write_time(file)));
    nlohmann::json entry = {{"app", model.app},   {"machine", model.machine},       {"file", file.string()},
                            {"trained", trained}, {"runs", models::runs_of(model)}, {"source", nullptr}};
    std::vector<std::string> row = {model.app, model.machine,
                                    fmt::format("{:%F %R}", base::local_time(trained)),
                                    std::to_string(models::runs_of(model))};
    bool drifting = false;
    for (const forecast::Part part : {forecast::Part::probe, forecast::Part::parameters}) {
      const models::Regression* regression = forecast::regression_of(model, part);
      row.push_back(regression ? percent_text(regression->error()) : "");
      entry[part == forecast::Part::probe ? "from_probe" : "from_parameters"] =
          regression ? nlohmann::json{{"runs", regression->examples()}, {"error", regression->error()}}
                     : nullptr;
      drifting |= forecast::find_drift(store_, model, part).has_value();
    }
    entry["drifting"] = drifting;
    std::string& note = row.emplace_back(drifting ? "new runs fall outside it" : "");
    if (model.source) {
      entry["source"] = {{"app", model.source->app}, {"machine", model.source->machine}};
      note += fmt::format("{}from {}@{}", drifting ? "; " : "", model.source->app, model.source->machine);
    }
    listed_.push_back(std::move(entry));
    rows_.push_back(std::move(row));
  }

  collector::Selection selection_;
  std::filesystem::path store_;
  nlohmann::json listed_ = nlohmann::json::array();
  std::vector<std::vector<std::string>> rows_ = {
      {"app", "machine", "trained", "runs", "error by probe", "by parameters", ""}};
  nlohmann::json records_ = nlohmann::json::array();
  std::vector<std::vector<std::string>> record_rows_ = {{"app", "machine", "forecasts", "median miss",
                                                         "in the interval", "beyond the limit",
                                                         "\"at least\" held"}};
};

}  // namespace

constinit const Subcommand models_command = {
    "models", "List the store's models with their errors, and how forecasts have fared",
    "perfcast models lulesh", make<Models>};

}  // namespace perfcast::cli
