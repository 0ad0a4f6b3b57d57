// The C API's functions for an app's model.
#include <fmt/format.h>

#include <cmath>

#include "c_api/boundary.h"
#include "forecast/parameters/parameters.h"
#include "forecast/shelf/later_runs.h"
#include "forecast/shelf/model_shelf.h"

using namespace perfcast;

struct perfcast_model {
  models::Model model;
};

namespace {

base::Params params_of(const perfcast_param* params, size_t count) {
  if (count > 0) c_api::require_argument(params, "params");
  base::Params all;
  for (size_t i = 0; i < count; ++i) {
    const auto& [name, text, number] = params[i];
    c_api::require_argument(name, "a parameter's name");
    if (!text && !std::isfinite(number)) throw base::BadInput(fmt::format("{} is {}", name, number));
    if (!all.emplace(name, text ? text : fmt::to_string(number)).second)
      throw base::BadInput(fmt::format("{} is given twice", name));
  }
  return all;
}

}  // namespace

perfcast_status perfcast_model_load(const char* path, perfcast_model** model) {
  return c_api::guarded([&] {
    c_api::require_argument(static_cast<void*>(model), "model");
    *model = nullptr;
    *model = new perfcast_model{models::load_model(c_api::file_argument(path))};
  });
}

perfcast_status perfcast_model_find(const char* store, const char* app, const char* machine,
                                    perfcast_model** model) {
  return c_api::guarded([&] {
    c_api::require_argument(static_cast<void*>(model), "model");
    *model = nullptr;
    c_api::require_argument(store, "store");
    c_api::require_argument(app, "app");
    // A scheduler takes the name from a job, so it must never be read as a file's.
    if (!*app || !forecast::has_model(store, app))
      throw base::BadInput(fmt::format("{} has no model in {}", app, store));
    const auto named = machine ? std::optional<std::string>(machine) : std::nullopt;
    *model = new perfcast_model{forecast::with_later_runs(forecast::find_model(app, store, named), store)};
  });
}

void perfcast_model_free(perfcast_model* model) { delete model; }

const char* perfcast_model_app(const perfcast_model* model) {
  return model ? model->model.app.c_str() : nullptr;
}

const char* perfcast_model_machine(const perfcast_model* model) {
  return model ? model->model.machine.c_str() : nullptr;
}

const char* perfcast_model_param(const perfcast_model* model, size_t index) {
  if (!model || !model->model.by_parameters) return nullptr;
  const auto& parameters = model->model.by_parameters->parameters;
  return index < parameters.size() ? std::next(parameters.begin(), index)->first.c_str() : nullptr;
}

perfcast_status perfcast_predict(const perfcast_model* model, const perfcast_param* params, size_t count,
                                 double confidence, perfcast_prediction* prediction) {
  return c_api::guarded([&] {
    c_api::require_argument(model, "model");
    c_api::require_argument(prediction, "prediction");
    c_api::require_confidence(confidence);
    const models::Prediction said =
        forecast::predict_from_parameters(model->model, params_of(params, count), confidence);
    *prediction = {said.seconds, said.low, said.high, said.limit, said.extrapolating};
  });
}
