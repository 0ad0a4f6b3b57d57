#include "instrument/guard/commands/environment.h"

#include <array>

namespace perfcast::guard {
namespace {

using Variable = std::pair<const char*, const char*>;

// Weights & Biases, Comet, Neptune, ClearML and SwanLab.
constexpr std::array<Variable, 6> offline_modes{{{"WANDB_MODE", "offline"},
                                                 {"COMET_MODE", "offline"},
                                                 {"COMET_START_ONLINE", "0"},
                                                 {"NEPTUNE_MODE", "offline"},
                                                 {"CLEARML_OFFLINE_MODE", "1"},
                                                 {"SWANLAB_MODE", "offline"}}};

// LeakSanitizer stops threads with ptrace, and fails the program at its exit where it cannot.
constexpr Variable no_leak_check{"LSAN_OPTIONS", "detect_leaks=0"};

bool defines(const std::string& entry, std::string_view name) {
  return entry.starts_with(name) && entry.size() > name.size() && entry[name.size()] == '=';
}

// After the job's own: AddressSanitizer wants to be loaded first, and of two options the last one counts.
void add_item(Environment& environment, std::string_view name, const std::string& item) {
  const std::string list = environment.get(name).value_or("");
  if (list.find(item) == std::string::npos) environment.set(name, list.empty() ? item : list + ":" + item);
}

void drop_item(Environment& environment, std::string_view name, const std::string& item) {
  std::string list = environment.get(name).value_or("");
  if (const size_t at = list.find(item); at != std::string::npos)
    environment.set(name, list.erase(at, item.size()));
}

}  // namespace

std::optional<std::string> Environment::get(std::string_view name) const {
  const auto found =
      std::ranges::find_if(entries_, [&](const std::string& entry) { return defines(entry, name); });
  return found == entries_.end() ? std::nullopt : std::optional(found->substr(name.size() + 1));
}

void Environment::set(std::string_view name, const std::string& value) {
  if (get(name) == value) return;
  unset(name);
  entries_.push_back(std::string(name) + "=" + value);
  is_changed_ = true;
}

void Environment::unset(std::string_view name) {
  is_changed_ |= std::erase_if(entries_, [&](const std::string& entry) { return defines(entry, name); }) > 0;
}

ProbeSettings::ProbeSettings(const Scratch& scratch)
    : fallbacks_(scratch.settings(GuardSetting::fallback)),
      list_items_(scratch.settings(GuardSetting::list)),
      tracking_store_("sqlite:///" + scratch.path("mlflow.db")) {}

void ProbeSettings::apply(Environment& environment, bool can_preload) const {
  for (const auto& [name, value] : fallbacks_) {
    if (!environment.get(name)) environment.set(name, value);
  }
  for (const auto& [name, item] : list_items_) (can_preload ? add_item : drop_item)(environment, name, item);
  add_item(environment, no_leak_check.first, no_leak_check.second);
  for (const auto& [name, value] : offline_modes) {
    if (environment.get(name) != "disabled") environment.set(name, value);
  }
  // Under PBS, Hydra would have a library start its daemons.
  if (environment.get("PBS_JOBID") && environment.get("HYDRA_LAUNCHER").value_or("pbs") == "pbs")
    environment.set("HYDRA_LAUNCHER", "ssh");
  // MLflow has no offline mode, but takes a file for its server.
  const std::string server = environment.get("MLFLOW_TRACKING_URI").value_or("");
  const bool is_local = server.starts_with("file:") || server.starts_with("sqlite:") ||
                        (server.find(':') == std::string::npos && server != "databricks");
  if (!is_local) environment.set("MLFLOW_TRACKING_URI", tracking_store_);
}

}  // namespace perfcast::guard
