// A file's name is 1_later_MODEL_STARTED_RUN. It holds the run's parameters and seconds, as CBOR.
#include "forecast/shelf/later_runs.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/files.h"
#include "forecast/parameters/parameters.h"
#include "forecast/shelf/check_files.h"
#include "models/regression/long_runs.h"

namespace perfcast::forecast {
namespace {

constexpr const char* any_later_run = "1_later_";
// Each costs every prediction a read. With so many, the model has long been reported as drifting.
constexpr size_t most_later_runs = 200;

std::string later_prefix(const models::Model& model) {
  return fmt::format("{}{}_", any_later_run, fingerprint(model.by_parameters->regression));
}

bool outlasts(const base::Run& run, const models::Model& model) try {
  // Without a limit, the interval may be far too wide to tell.
  const models::Prediction said = predict_from_parameters(model, run.params, 0.9);
  return run.seconds > (said.no_limit ? said.seconds : said.high);
} catch (const base::BadInput&) {
  return false;  // It was recorded with other parameters than the model's.
}

}  // namespace

void note_later_runs(const std::filesystem::path& store, const models::Model& model,
                     std::span<const base::Run> runs) {
  if (!model.by_parameters) return;
  const std::filesystem::path folder = checks_folder(store, model);
  size_t noted = 0;
  for (const base::Run& run : std::views::reverse(runs)) {
    if (!has_a_time(run) || !outlasts(run, model)) continue;
    std::string bytes;
    nlohmann::json::to_cbor(
        {{"params", run.params}, {"seconds", *run.seconds}, {"cut_short", was_cut_short(run)}}, bytes);
    std::filesystem::create_directories(folder);
    base::write_file(folder / fmt::format("{}{:015.3f}_{}", later_prefix(model), run.started, run.id), bytes);
    if (++noted == most_later_runs) break;
  }
  keep_latest_checks(folder, any_later_run, later_prefix(model), most_later_runs);
}

models::Model with_later_runs(models::Model model, const std::filesystem::path& store) {
  if (!model.by_parameters) return model;
  const std::filesystem::path folder = checks_folder(store, model);
  std::vector<models::Example> later;
  for (const std::string& name : check_names(folder, later_prefix(model))) {
    try {
      const auto run = nlohmann::json::from_cbor(base::read_file(folder / name));
      const double seconds = run.at("seconds");
      const bool cut_short = run.at("cut_short");
      const base::Params params = run.at("params");
      later.push_back({{inputs_from(params)}, seconds, cut_short});
    } catch (const std::exception&) {
      continue;  // Another job is still writing it, or has removed it.
    }
  }
  if (!later.empty())
    model.by_parameters->regression = models::with_later_runs(model.by_parameters->regression, later);
  return model;
}

}  // namespace perfcast::forecast
