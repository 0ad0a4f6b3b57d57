#include <fmt/chrono.h>

#include <nlohmann/json.hpp>

#include "base/local_time.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "forecast/drift/tally.h"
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
    if (json_) {
      print_json({{"models", listed_}});
    } else if (listed_.empty()) {
      fmt::print("no models in {}; make one with: perfcast train APP\n", store_.string());
    } else {
      print_columns(rows_, "lllrrrl");
    }
    return 0;
  }

 private:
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
};

}  // namespace

constinit const Subcommand models_command = {"models", "List the store's models, with their errors",
                                             "perfcast models lulesh", make<Models>};

}  // namespace perfcast::cli
