#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/files.h"
#include "cli/output.h"
#include "cli/runs/show_text.h"
#include "cli/subcommands.h"
#include "collector/profile/gpu_activity.h"
#include "collector/profile/places.h"
#include "collector/profile/steps.h"
#include "collector/profile/trace_events.h"
#include "collector/store/store.h"
#include "forecast/memory/memory.h"
#include "forecast/progress/whole_run.h"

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
  const auto or_null = [](const std::optional<double>& number) {
    return number ? nlohmann::json(*number) : nlohmann::json();
  };
  const collector::GpuActivity activity = collector::gpu_activity(profile);
  nlohmann::json all = {{"kernels", nlohmann::json::object()}, {"copies", nlohmann::json::object()}};
  for (const collector::GpuKernel& kernel : activity.kernels) {
    all["kernels"][kernel.name] = {{"launches", json_number(kernel.launches)},
                                   {"seconds", or_null(kernel.seconds)},
                                   {"grid", json_number(kernel.grid)},
                                   {"block", json_number(kernel.block)},
                                   {"threads", json_number(kernel.threads)}};
  }
  for (const collector::GpuCopies& copies : activity.copies) {
    all["copies"][copies.direction] = {{"copies", json_number(copies.copies)},
                                       {"bytes", json_number(copies.bytes)},
                                       {"seconds", or_null(copies.seconds)}};
  }
  all["devices"] = nlohmann::json::array();
  for (const collector::GpuDevice& device : activity.devices) {
    all["devices"].push_back({{"number", device.number},
                              {"busy_seconds", device.busy_seconds},
                              {"peak_memory_bytes", or_null(device.peak_memory_bytes)},
                              {"utilisation", or_null(device.utilisation)},
                              {"joules", or_null(device.joules)}});
  }
  return all;
}

nlohmann::json json_of_profile(const base::Run& run, const Profile& profile) {
  nlohmann::json all = json_of(run);
  all["ranks"] = profile.ranks;
  all["notes"] = profile.notes;
  if (const auto memory = forecast::measured_memory(profile, true))
    all["memory_bytes"] = json_number(memory->bytes);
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
  all["steps"] = nlohmann::json::array();
  for (const auto& [number, app, seconds, runs] : collector::steps_of(profile))
    all["steps"].push_back({{"number", number}, {"app", app}, {"seconds", seconds}, {"runs", runs}});
  all["places"] = json_of_places(profile);
  all["gpu"] = json_of_gpu(profile);
  return all;
}

void write_trace(const base::Run& run, int ranks, const collector::Timeline& timeline,
                 const std::string& path) {
  if (run.command.empty())
    throw base::Error(fmt::format("run {:.8} was imported, so it has no timeline", run.id));
  const std::vector<std::string> phases =
      forecast::find_main_phases(forecast::stage_of(timeline, forecast::find_longest_stage(timeline)));
  const bool has_loop = !phases.empty() && std::ranges::any_of(timeline.traces, trace::is_instrumented);
  const std::string main_loop = has_loop ? phases.front() : "";
  base::write_file(path, collector::trace_events(run, timeline, main_loop));
  std::set<int> kept;
  for (const trace::Trace& process : timeline.traces) kept.insert(process.rank);
  kept.erase(collector::no_rank);
  const std::string whose =
      kept.empty() ? "the job alone, as no process left a trace"
      : std::ssize(kept) < ranks
          ? fmt::format("the first {} of {} ranks, which are all that the store keeps", kept.size(), ranks)
          : "every rank";
  fmt::print(stderr,
             "Wrote {}, with {}. Open it in Perfetto.\nIt shows no single calls: a step lasts up to about "
             "half of the time before it.\n",
             printable(path), whose);
}

class Show : public StoreCommand {
 public:
  void declare(Flags& flags) override {
    flags.text("RUN", "", id_, "A run's id, or its start [the latest run]");
    flags.text("--app", "NAME", app_, "Take this app's latest run");
    flags.flag("--all", all_, "List every MPI call, kernel, function, loop, branch and value");
    flags.output("--trace", trace_, "Also write the ranks' timeline, as JSON that Perfetto opens");
    declare_store_flags(flags);
  }

  int run() override {
    std::optional<base::Run> run;
    Profile profile;
    collector::Timeline timeline;
    {
      // A pager may take its time, so the lock goes before anything is printed.
      const collector::Store store(store_, warn);
      run = id_ ? store.find(*id_) : store.latest({app_, machine_});
      if (!run)
        throw base::Error("no runs to show in " + store_.string(),
                          "record one with: perfcast run -- COMMAND");
      profile = store.profile(*run);
      if (trace_) timeline = store.timeline(*run);
    }
    if (trace_) write_trace(*run, profile.ranks, timeline, *trace_);
    if (json_) {
      print_json(json_of_profile(*run, profile));
    } else {
      print_profile(*run, profile, all_);
    }
    return 0;
  }

 private:
  std::optional<std::string> id_;
  std::optional<std::string> trace_;
  std::optional<std::string> app_;
  bool all_ = false;
};

}  // namespace

constinit const Subcommand show_command = {"show", "Show where a run's time went",
                                           "perfcast show 3f9c02aa --all", make<Show>};

}  // namespace perfcast::cli
