#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/show_text.h"
#include "cli/subcommands.h"
#include "collector/gpu_activity.h"
#include "collector/places.h"
#include "collector/store.h"

namespace perfcast::cli {
namespace {

using collector::Feature;
using collector::Profile;

nlohmann::json json_of_places(const Profile& profile) {
  nlohmann::json list = nlohmann::json::array();
  for (const collector::Place& place : collector::places(profile)) {
    list.push_back({{"name", place.name},
                    {"function", place.function},
                    {"file", place.file},
                    {"line", place.line},
                    {"is_loop", place.is_loop},
                    {"seconds", place.seconds},
                    {"max_seconds", place.max_seconds},
                    {"mpi_seconds", place.mpi_seconds},
                    {"total_seconds", place.total_seconds},
                    {"thread_seconds", place.thread_seconds}});
  }
  return list;
}

nlohmann::json json_of_gpu(const Profile& profile) {
  const auto seconds = [](const std::optional<double>& time) {
    return time ? nlohmann::json(*time) : nlohmann::json();
  };
  const collector::GpuActivity activity = collector::gpu_activity(profile);
  nlohmann::json all = {{"kernels", nlohmann::json::object()}, {"copies", nlohmann::json::object()}};
  for (const collector::GpuKernel& kernel : activity.kernels) {
    all["kernels"][kernel.name] = {{"launches", json_number(kernel.launches)},
                                   {"seconds", seconds(kernel.seconds)},
                                   {"grid", json_number(kernel.grid)},
                                   {"block", json_number(kernel.block)},
                                   {"threads", json_number(kernel.threads)}};
  }
  for (const collector::GpuCopies& copies : activity.copies) {
    all["copies"][copies.direction] = {{"copies", json_number(copies.copies)},
                                       {"bytes", json_number(copies.bytes)},
                                       {"seconds", seconds(copies.seconds)}};
  }
  return all;
}

nlohmann::json json_of_profile(const collector::Run& run, const Profile& profile) {
  nlohmann::json all = json_of(run);
  all["ranks"] = profile.ranks;
  all["notes"] = profile.notes;
  all["features"] = nlohmann::json::array();
  for (const Feature& feature : profile.features) {
    if (collector::is_place_time(feature)) continue;
    nlohmann::json entry = {{"name", feature.name},
                            {"kind", trace::kind_names[static_cast<size_t>(feature.kind)]},
                            {"min", json_number(feature.min)},
                            {"max", json_number(feature.max)},
                            {"sum", json_number(feature.sum)}};
    if (!feature.file.empty()) entry.update({{"file", feature.file}, {"line", feature.line}});
    all["features"].push_back(std::move(entry));
  }
  all["mpi"] = nlohmann::json::object();
  for (const auto& [name, call] : collector::mpi_calls(profile)) {
    all["mpi"][name] = {{"calls", json_number(call.calls)},
                        {"bytes", call.bytes ? json_number(*call.bytes) : nlohmann::json()},
                        {"seconds", call.seconds}};
  }
  all["places"] = json_of_places(profile);
  all["gpu"] = json_of_gpu(profile);
  return all;
}

class Show : public Command {
 public:
  void declare(Flags& flags) override {
    flags.text("RUN", "", id_, "A run's id, or its start [the latest run]");
    flags.text("--app", "NAME", selection_.app, "Take this app's latest run");
    flags.flag("--all", all_, "List every MPI call, kernel, function, loop, branch and value");
    flags.machine(selection_.machine);
    flags.store(store_);
    flags.json(json_);
  }

  int run() override {
    std::optional<collector::Run> run;
    Profile profile;
    {
      // A pager may take its time, so the lock goes before anything is printed.
      const collector::Store store(store_, warn);
      run = id_ ? store.find(*id_) : store.latest(selection_);
      if (!run)
        throw base::Error("no runs to show in " + store_.string(),
                          "record one with: perfcast run -- COMMAND");
      profile = store.profile(*run);
    }
    if (json_) {
      print_json(json_of_profile(*run, profile));
    } else {
      print_profile(*run, profile, all_);
    }
    return 0;
  }

 private:
  std::optional<std::string> id_;
  collector::Selection selection_;
  std::filesystem::path store_;
  bool all_ = false;
  bool json_ = false;
};

}  // namespace

constinit const Subcommand show_command = {"show", "Show where a run's time went",
                                           "perfcast show 3f9c02aa --all", make<Show>};

}  // namespace perfcast::cli
