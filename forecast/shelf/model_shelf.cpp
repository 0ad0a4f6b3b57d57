#include "forecast/shelf/model_shelf.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "collector/store/paths.h"

namespace perfcast::forecast {
namespace {

namespace fs = std::filesystem;

constexpr const char* extension = ".model";

fs::path shelf_of(const fs::path& store, const std::string& app) {
  return store / collector::store_paths::models / plain_file_name(app);
}

std::vector<fs::path> shelved_files(const fs::path& store, const std::string& app) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(shelf_of(store, app), absent)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

// The app has a model. `how_to_choose` goes before the machines, in the error's next step.
models::Model model_for(const std::string& app, const fs::path& store,
                        const std::optional<std::string>& machine, std::string_view how_to_choose) {
  const std::vector<fs::path> files = shelved_files(store, app);
  if (!machine && files.size() == 1) return models::load_model(files.front());
  if (machine && std::ranges::count(files, shelf_path(store, app, *machine)) > 0)
    return models::load_model(shelf_path(store, app, *machine));
  std::vector<std::string> machines;
  machines.reserve(files.size());
  for (const fs::path& file : files) machines.push_back(models::load_model(file).machine);
  throw base::BadInput(machine ? fmt::format("{} has no model for {}", app, *machine)
                               : fmt::format("{} has models for several machines", app),
                       fmt::format("{}: {}", how_to_choose, fmt::join(machines, ", ")));
}

}  // namespace

std::string plain_file_name(const std::string& name) {
  std::string plain;
  for (const unsigned char c : name) {
    plain += std::isalnum(c) || c == '-' || c == '_' ? std::string(1, static_cast<char>(c))
                                                     : fmt::format("%{:02X}", c);
  }
  return plain;
}

fs::path shelf_path(const fs::path& store, const std::string& app, const std::string& machine) {
  return shelf_of(store, app) / (plain_file_name(machine) + extension);
}

std::string objective_name(const std::string& app) { return app + "-objective"; }

bool has_model(const fs::path& store, const std::string& app) { return !shelved_files(store, app).empty(); }

std::optional<models::Model> shelved_model(const fs::path& store, const std::string& app,
                                           const std::string& machine) try {
  return models::load_model(shelf_path(store, app, machine));
} catch (const base::Error&) {
  return std::nullopt;
}

models::Model find_model(const std::string& name, const fs::path& store,
                         const std::optional<std::string>& machine) {
  if (has_model(store, name)) return model_for(name, store, machine, "choose one with --machine");
  std::error_code absent;
  // An app is often named after its program, which lies in the same folder.
  const bool program = name.find('/') == std::string::npos && !name.ends_with(extension) &&
                       (fs::status(name, absent).permissions() & fs::perms::owner_exec) != fs::perms::none;
  if (fs::exists(name, absent) && !fs::is_directory(name, absent) && !program)
    return models::load_model(name);
  throw base::BadInput(
      fmt::format("{} is neither a model file nor an app with a model in {}", name, store.string()),
      fmt::format("once an app has runs, make its model with: perfcast train {}", name));
}

models::Model find_source(const std::string& name, const fs::path& store, const std::string& app,
                          const std::string& machine, const base::Warn& warn) {
  std::vector<fs::path> files = shelved_files(store, name);
  if (files.empty()) {
    const size_t at = name.rfind('@');
    if (at == std::string::npos || !has_model(store, name.substr(0, at)))
      return find_model(name, store, std::nullopt);
    return model_for(name.substr(0, at), store, name.substr(at + 1), "after the @, name one of");
  }
  const fs::path here = shelf_path(store, name, machine);
  if (name != app && std::ranges::count(files, here) > 0) return models::load_model(here);
  if (files.size() > 1) std::erase(files, here);
  std::vector<models::Model> choices;
  choices.reserve(files.size());
  for (const fs::path& file : files) choices.push_back(models::load_model(file));
  const models::Model& chosen = *std::ranges::max_element(choices, {}, models::runs_of);
  if (choices.size() > 1) {
    warn(
        fmt::format("{} has models for several machines; that of {} has most runs and is the source; "
                    "choose another with --from {}@MACHINE",
                    name, chosen.machine, name));
  }
  return chosen;
}

}  // namespace perfcast::forecast
