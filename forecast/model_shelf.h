// The models in a store: one file for each app and machine, so that predicting needs no database.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "models/model.h"

namespace perfcast::forecast {

// Throws Error.
void shelve_model(const models::Model& model, const std::filesystem::path& store);

// `name` is an app with a model in the store, or else a model file. Without a machine, the app must
// have only one. Throws BadInput, with the choices.
models::Model find_model(const std::string& name, const std::filesystem::path& store,
                         const std::optional<std::string>& machine);

}  // namespace perfcast::forecast
