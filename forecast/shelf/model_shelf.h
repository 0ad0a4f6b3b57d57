// The models in a store: one file for each app and machine, so that predicting needs no database.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/error.h"
#include "models/model.h"

namespace perfcast::forecast {

// Any name, "../x" too, becomes one plain file name of its own.
std::string plain_file_name(const std::string& name);

// Absent where there is none that can be read.
std::optional<models::Model> shelved_model(const std::filesystem::path& store, const std::string& app,
                                           const std::string& machine);

// `name` is an app with a model in the store, or else a model file. Without a machine, the app must
// have only one. Throws BadInput, with the choices.
models::Model find_model(const std::string& name, const std::filesystem::path& store,
                         const std::optional<std::string>& machine);

// The model that `--from NAME` means when `app` is modelled on `machine`: a file, APP@MACHINE, or an app. Of
// the same app it prefers another machine's model, and of another app this machine's. Where several are left
// it takes the one with most runs, and says so. Throws BadInput.
models::Model find_source(const std::string& name, const std::filesystem::path& store, const std::string& app,
                          const std::string& machine, const base::Warn& warn);

// The name for an app's model of a study's objective. Its own name stays with the wall time.
std::string objective_name(const std::string& app);
bool has_model(const std::filesystem::path& store, const std::string& app);

// Where the app's model for that machine is, or would be.
std::filesystem::path shelf_path(const std::filesystem::path& store, const std::string& app,
                                 const std::string& machine);

}  // namespace perfcast::forecast
