#include "forecast/shelf/stored_models.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "base/files.h"
#include "base/text.h"
#include "collector/store/folder.h"
#include "collector/store/paths.h"
#include "forecast/shelf/model_shelf.h"

namespace perfcast::forecast {
namespace {

namespace fs = std::filesystem;

constexpr const char* set_aside_mark = ".from-";

std::set<fs::path> entries_of(const fs::path& folder) {
  std::set<fs::path> paths;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) paths.insert(entry.path());
  return paths;
}

fs::path checks_beside(fs::path model) { return model.replace_extension(".checks"); }

// The file's time says which runs are newer than the model.
void copy_model(const fs::path& from, const fs::path& to) {
  std::error_code reported_by_the_write;
  fs::create_directories(to.parent_path(), reported_by_the_write);
  base::write_file(to, base::read_file(from));
  fs::last_write_time(to, fs::last_write_time(from));
}

void copy_checks(const fs::path& from, const fs::path& to) {
  for (const fs::path& check : entries_of(checks_beside(from))) {
    std::error_code only_a_hint;
    fs::create_directories(checks_beside(to), only_a_hint);
    fs::copy_file(check, checks_beside(to) / check.filename(), only_a_hint);
  }
}

}  // namespace

void shelve_model(const models::Model& model, const fs::path& store) {
  const fs::path file = shelf_path(store, model.app, model.machine);
  std::error_code reported_by_the_write = collector::make_store(store);
  fs::create_directories(file.parent_path(), reported_by_the_write);
  models::save_model(model, file);
}

std::vector<fs::path> stored_models(const fs::path& store, const collector::Selection& selection) {
  const fs::path wanted = shelf_path(store, selection.app.value_or("any"), selection.machine.value_or("any"));
  std::vector<fs::path> files;
  for (const fs::path& shelf : entries_of(wanted.parent_path().parent_path())) {
    if (selection.app && shelf != wanted.parent_path()) continue;
    for (const fs::path& file : entries_of(shelf)) {
      if (selection.machine ? file.filename() == wanted.filename() : file.extension() == wanted.extension())
        files.push_back(file);
    }
  }
  return files;
}

void remove_model(const fs::path& file) {
  std::error_code failure;
  // A machine's name has no dot here. The model goes last, so that a second try still finds the rest.
  for (const fs::path& part : entries_of(file.parent_path())) {
    if (!failure && part != file && part.filename().string().starts_with(file.stem().string() + "."))
      fs::remove_all(part, failure);
  }
  if (!failure) fs::remove(file, failure);
  if (failure) throw base::Error(fmt::format("cannot remove {}: {}", file.string(), failure.message()));
  std::error_code still_in_use;
  fs::remove(file.parent_path(), still_in_use);
}

void forget_checks(const fs::path& store, const std::vector<base::Run>& runs) {
  std::set<std::string> ids;
  for (const base::Run& run : runs) ids.insert(run.id);
  for (const fs::path& model : stored_models(store, {})) {
    for (const fs::path& check : entries_of(checks_beside(model))) {
      std::istringstream fields(check.filename().string());
      std::error_code only_a_hint;
      for (std::string field; std::getline(fields, field, '_');) {
        if (ids.contains(field)) fs::remove(check, only_a_hint);
      }
    }
  }
}

collector::Merged merge_models(const fs::path& other, const fs::path& store, bool dry_run) {
  collector::Merged merged;
  for (const fs::path& model : stored_models(other, {})) {
    const fs::path own =
        store / collector::store_paths::models / model.parent_path().filename() / model.filename();
    std::vector<fs::path> versions = {model};
    for (const fs::path& file : entries_of(model.parent_path())) {
      if (file.stem() == model.filename() && file.extension().string().starts_with(set_aside_mark))
        versions.push_back(file);
    }
    for (const fs::path& version : versions) {
      const std::string bytes = base::read_file(version);
      const bool in_use = fs::exists(own) ? base::read_file(own) == bytes : version == model;
      const fs::path to =
          in_use
              ? own
              : fs::path(fmt::format("{}{}{:016x}", own.string(), set_aside_mark, base::stable_hash(bytes)));
      if (!in_use && version == model) {
        merged.clashes.push_back(
            fmt::format("{} differs between the stores; the other's is {}", own.string(), to.string()));
      }
      const bool known = fs::exists(to);
      ++(known ? merged.known : merged.added);
      if (dry_run) continue;
      if (!known) copy_model(version, to);
      if (in_use) copy_checks(version, to);
    }
  }
  return merged;
}

}  // namespace perfcast::forecast
