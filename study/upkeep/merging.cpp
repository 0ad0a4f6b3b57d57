#include "study/upkeep/merging.h"

#include <fmt/core.h>

#include "collector/store/folder.h"
#include "collector/store/paths.h"
#include "collector/store/store.h"
#include "forecast/history/history.h"
#include "forecast/shelf/stored_models.h"
#include "study/journal/stored_studies.h"

namespace perfcast::study {
namespace {

namespace fs = std::filesystem;

void check_folders(const MergeOptions& options) {
  const fs::path other = options.other;
  std::error_code failure;
  const auto holds = [&](const char* name) { return fs::exists(other / name, failure); };
  if (!holds(collector::store_paths::database) && !holds(collector::store_paths::incoming) &&
      !holds(collector::store_paths::studies) && !holds(collector::store_paths::history) &&
      forecast::stored_models(other, {}).empty()) {
    throw base::BadInput(options.other + " is no store",
                         holds(collector::store_paths::default_store)
                             ? "name " + (other / collector::store_paths::default_store).string()
                             : "name its folder, such as ../other/.perfcast");
  }
  if (fs::equivalent(other, options.store, failure))
    throw base::BadInput(options.other + " is this store", "name the one to merge into with --store");
  if (options.dry_run) return;
  failure = collector::make_store(options.store);
  if (failure)
    throw base::Error(fmt::format("cannot make {}: {}", options.store.string(), failure.message()));
}

MergedStores merge_runs(const MergeOptions& options, const base::Warn& warn) {
  using collector::Store;
  std::optional<Store> other;
  // Locks are taken in one order, so that two merges in opposite directions do not wait for each other.
  if (fs::weakly_canonical(fs::absolute(options.other)) < fs::weakly_canonical(fs::absolute(options.store)))
    other.emplace(options.other, warn, Store::Access::untouched);
  Store own(options.store, warn);
  if (!other) other.emplace(options.other, warn, Store::Access::untouched);
  const size_t running = other->running().size();
  return {.runs = own.merge(*other, options.dry_run), .running = running};
}

}  // namespace

MergedStores merge_stores(const MergeOptions& options, const base::Warn& warn) {
  check_folders(options);
  MergedStores merged = merge_runs(options, warn);
  merged.models = forecast::merge_models(options.other, options.store, options.dry_run);
  if (!options.dry_run) forecast::merge_history(options.other, options.store);
  merged.studies = merge_studies(options.other, options.store, options.dry_run);
  return merged;
}

}  // namespace perfcast::study
