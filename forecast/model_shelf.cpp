#include "forecast/model_shelf.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"

namespace perfcast::forecast {
namespace {

namespace fs = std::filesystem;

constexpr const char* extension = ".model";

// Any name, "../x" too, becomes one plain file name of its own.
std::string file_name(const std::string& name) {
  std::string plain;
  for (const unsigned char c : name) {
    plain += std::isalnum(c) || c == '-' || c == '_' ? std::string(1, static_cast<char>(c))
                                                     : fmt::format("%{:02X}", c);
  }
  return plain;
}

fs::path shelf_of(const fs::path& store, const std::string& app) { return store / "models" / file_name(app); }

}  // namespace

void shelve_model(const models::Model& model, const fs::path& store) {
  std::error_code reported_by_the_write;
  fs::create_directories(shelf_of(store, model.app), reported_by_the_write);
  models::save_model(model, shelf_of(store, model.app) / (file_name(model.machine) + extension));
}

models::Model find_model(const std::string& name, const fs::path& store,
                         const std::optional<std::string>& machine) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(shelf_of(store, name), absent)) {
    if (entry.path().extension() != extension) continue;
    if (machine && entry.path().stem() == file_name(*machine)) return models::load_model(entry.path());
    files.push_back(entry.path());
  }
  if (files.empty()) {
    // An app is often named after its program, which lies in the same folder.
    const bool program = name.find('/') == std::string::npos && !name.ends_with(extension) &&
                         (fs::status(name, absent).permissions() & fs::perms::owner_exec) != fs::perms::none;
    if (fs::exists(name, absent) && !fs::is_directory(name, absent) && !program)
      return models::load_model(name);
    throw base::BadInput(
        fmt::format("{} is neither a model file nor an app with a model in {}", name, store.string()),
        fmt::format("once an app has runs, make its model with: perfcast train {}", name));
  }
  if (!machine && files.size() == 1) return models::load_model(files.front());
  std::ranges::sort(files);
  std::vector<std::string> machines;
  machines.reserve(files.size());
  for (const fs::path& file : files) machines.push_back(models::load_model(file).machine);
  throw base::BadInput(machine ? fmt::format("{} has no model for {}", name, *machine)
                               : fmt::format("{} has models for several machines", name),
                       fmt::format("choose one with --machine: {}", fmt::join(machines, ", ")));
}

}  // namespace perfcast::forecast
