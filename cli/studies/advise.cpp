#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/duration.h"
#include "base/number.h"
#include "base/size.h"
#include "cli/output.h"
#include "cli/prediction_text.h"
#include "cli/subcommands.h"
#include "forecast/parameters/parameters.h"
#include "forecast/shelf/later_runs.h"
#include "forecast/shelf/model_shelf.h"
#include "tuner/advice.h"
#include "tuner/node_memory.h"

namespace perfcast::cli {
namespace {

using base::format_duration;
using tuner::CostedOption;

std::string cost_text(double cost) {
  return cost < 1000 ? fmt::format("{:.3g}", cost) : fmt::format("{:.0f}", cost);
}

nlohmann::json json_of_option(const CostedOption& option) {
  nlohmann::json fields = {{"params", json_of(option.params)},
                           {"spellings", option.params},
                           {"seconds", option.time.seconds},
                           {"low", option.time.low},
                           {"high", option.time.high},
                           {"extrapolating", option.time.extrapolating},
                           {"request", request_json(option.time)},
                           {"request_seconds", option.time.limit},
                           {"cores", json_number(option.cores)},
                           {"cost", option.cost},
                           {"cost_low", option.cost_low},
                           {"cost_high", option.cost_high}};
  fields.update(memory_fields(option.memory));
  return fields;
}

void print_scaling(const tuner::Scaling& scaling) {
  const std::string name = printable(scaling.parameter);
  if (scaling.pays_up_to == scaling.largest) {
    fmt::print("Raising {} pays all the way to {}.\n", name, scaling.largest);
    return;
  }
  fmt::print("Raising {} stops paying at {}: beyond it, {}.\n", name, scaling.pays_up_to,
             scaling.further_saving > 0
                 ? fmt::format("the time falls by at most {}", percent_text(scaling.further_saving))
                 : "no option is faster");
}

class Advise : public StoreCommand {
 public:
  void declare(Flags& flags) override {
    flags.required("MODEL", model_, "An app's name, or a model file");
    flags.required("--study", study_, "The study file with the choices");
    flags.params(fixed_, "The problem, which is held fixed");
    flags.duration("--deadline", deadline_, "Pick the cheapest option that ends within this time");
    flags.fraction("--confidence", confidence_, "Of the intervals, and of meeting the deadline [0.9]");
    flags.text(
        "--node-memory", "SIZE", node_memory_,
        "Leave out the options that need more on a node, such as 250G [the partition's, or this machine's]");
    flags.seed(seed_);
    declare_store_flags(flags);
  }

  int run() override {
    const models::Model model =
        forecast::with_later_runs(forecast::find_model(model_, store_, machine_), store_);
    if (model.target.unit == models::TargetUnit::bytes)
      throw base::BadInput(fmt::format("{} predicts {}, which is no time", model.app, model.target.name),
                           "name the app's own model, which is of its wall time");
    const study::Study study = study::read_study(study_, fixed_, warn, tuner::parameter_names(model));
    if (const std::string other = forecast::objective_name(model_);
        !study.problem.goal.wall_time && forecast::has_model(store_, other))
      warn(fmt::format("this weighs the wall time; for the study's objective, name the model {}", other));
    warn_if_of_forecasts(model);
    find_node_memory(model, study);
    const tuner::ResourceAdvice advice =
        tuner::advise(model, study, deadline_, confidence_, seed_, warn, node_bytes_);
    json_ ? print_document(advice, study) : print(advice, study, model);
    return advice.pick ? 0 : 1;
  }

 private:
  void find_node_memory(const models::Model& model, const study::Study& study) {
    const bool knows_memory = model.target.is_time() && forecast::parameter_part(model).memory;
    if (!node_memory_) {
      if (knows_memory) node_bytes_ = tuner::node_memory_for(study, model.machine);
      return;
    }
    const std::vector<double> size = base::parse_shape(*node_memory_);
    if (size.size() != 1 || base::parse_number(*node_memory_))
      throw base::BadInput("--node-memory " + *node_memory_ + " is no size", "give it a unit, as in 250G");
    if (!knows_memory)
      throw base::BadInput("the model of " + model.app + " knows no memory",
                           "record eight runs with perfcast run or sweep, and train it again");
    node_bytes_ = size.front();
  }

  void print_document(const tuner::ResourceAdvice& advice, const study::Study& study) const {
    nlohmann::json document = {{"options", nlohmann::json::array()},
                               {"scaling", nlohmann::json::array()},
                               {"pick", advice.pick ? json_of_option(advice.front[*advice.pick]) : nullptr},
                               {"considered", advice.considered},
                               {"too_large", advice.too_large},
                               {"node_memory_bytes", node_bytes_ ? json_number(*node_bytes_) : nullptr},
                               {"confidence", confidence_},
                               {"deadline", deadline_ ? nlohmann::json(*deadline_) : nullptr},
                               {"cost", study.cost ? study.cost->text() : "core-hours"}};
    for (const CostedOption& option : advice.front) document["options"].push_back(json_of_option(option));
    for (const tuner::Scaling& scaling : advice.scaling) {
      document["scaling"].push_back({{"parameter", scaling.parameter},
                                     {"pays_up_to", json_number(scaling.pays_up_to)},
                                     {"largest", json_number(scaling.largest)},
                                     {"further_saving", scaling.further_saving}});
    }
    print_json(document);
    if (!advice.pick) report_error("no option meets the deadline", "");
  }

  base::Params choices_in(const CostedOption& option) const {
    base::Params choices = option.params;
    std::erase_if(choices, [&](const auto& entry) { return fixed_.contains(entry.first); });
    return choices.empty() ? option.params : choices;
  }

  void print(const tuner::ResourceAdvice& advice, const study::Study& study,
             const models::Model& model) const {
    const char* unit = study.cost ? "cost" : "core-hours";
    std::vector<std::vector<std::string>> rows = {{model.target.is_time() ? "time" : "objective",
                                                   fmt::format("{:g}% interval", confidence_ * 100), unit, "",
                                                   "option", ""}};
    for (const CostedOption& option : advice.front) {
      const bool is_pick = advice.pick == rows.size() - 1;
      rows.push_back(
          {predicted_text(model, option.time.seconds),
           predicted_text(model, option.time.low) + " to " + predicted_text(model, option.time.high),
           cost_text(option.cost),
           fmt::format("({} to {})", cost_text(option.cost_low), cost_text(option.cost_high)),
           params_text(choices_in(option)),
           std::string(option.time.extrapolating ? "* " : "") + (option.time.no_limit ? "no limit " : "") +
               (is_pick ? "<- pick" : "")});
    }
    print_columns(rows, "rlrlll");
    if (std::ranges::any_of(advice.front,
                            [](const CostedOption& option) { return option.time.extrapolating; }))
      fmt::print("* beyond the runs that the model was trained on\n");
    fmt::print("\n");
    if (advice.too_large > 0)
      fmt::print("{} more than a node's {}.\n", counted(advice.too_large, "option needs", "options need"),
                 bytes_text(*node_bytes_));
    if (advice.considered > advice.front.size() + advice.too_large)
      fmt::print("Each of the other {} options is slower than one of these, and no cheaper.\n",
                 advice.considered - advice.front.size() - advice.too_large);
    for (const tuner::Scaling& scaling : advice.scaling) print_scaling(scaling);
    if (!advice.pick) {
      const CostedOption& fastest = advice.front.front();
      fmt::print("No option meets the deadline of {} with {:g}% confidence. The fastest, {}, may take {}.\n",
                 format_duration(*deadline_), confidence_ * 100, params_text(choices_in(fastest)),
                 predicted_text(model, fastest.time.high));
      if (fastest.time.no_limit) fmt::print("For it, {}\n", request_text(fastest.time, fastest.params));
      return;
    }
    const CostedOption& pick = advice.front[*advice.pick];
    fmt::print("The cheapest{} is {}{}\n",
               deadline_ ? " that ends within " + format_duration(*deadline_) : "",
               params_text(choices_in(pick)),
               model.target.is_time() ? "; " + request_text(pick.time, pick.params, pick.memory) : "");
  }

  std::string model_;
  std::string study_;
  base::Params fixed_;
  std::optional<double> deadline_;
  std::optional<std::string> node_memory_;
  std::optional<double> node_bytes_;
  double confidence_ = 0.9;
  uint64_t seed_ = 0;
};

}  // namespace

constinit const Subcommand advise_command = {
    "advise", "Weigh time against cost, and say what to request",
    "perfcast advise stencil --study stencil.toml --param size=4096 --deadline 2h", make<Advise>};

}  // namespace perfcast::cli
