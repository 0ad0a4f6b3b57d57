#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <thread>

#include "base/duration.h"
#include "base/number.h"
#include "base/process.h"
#include "base/stop_signals.h"
#include "cli/models/batch_probe.h"
#include "cli/models/probe_flags.h"
#include "cli/models/probe_status.h"
#include "cli/models/scale_answer.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "collector/command/naming.h"
#include "forecast/scale/probes.h"

namespace perfcast::cli {
namespace {

class Scale : public StoreCommand {
 public:
  void declare(Flags& flags) override {
    flags.text("--ranks", "LIST", ranks_, "The counts to probe, such as 1,2,4,8; each replaces {ranks}");
    flags.require("--ranks");
    flags.text("--also", "LIST", also_, "Counts to model and not probe [twice and four times the largest]");
    flags.duration("--deadline", deadline_, "Choose the cheapest count that ends within this time");
    flags.text("--sbatch", "OPTIONS", sbatch_,
               "Probe each count in a short batch job with these options for sbatch");
    flags.count("--cores-per-rank", cores_per_rank_,
                "For core-hours, without --sbatch [OMP_NUM_THREADS, or 1]");
    probe_.declare(flags);
    declare_store_flags(flags);
    flags.job(command_);
  }

  int run() override try {
    check_flags();
    const forecast::ScanOptions options = scan_options();
    const auto here = [](const forecast::ProbeOptions& one) { return probe_with_status(nullptr, one); };
    const forecast::Scan scan = forecast::finish_scan(
        options,
        sbatch_ ? forecast::probe_in_jobs(options, command_probe_options(*sbatch_), predict_words(), warn)
                : forecast::probe_here(options, here),
        warn);
    const forecast::Choice choice = forecast::choose_count(scan);
    json_ ? print_json(scan_json(scan, choice))
          : print_scan(scan, choice, resources_of(choice, options.cores_per_rank));
    if (!sbatch_ && choice.count != nullptr && choice.count->basis == forecast::Basis::modelled &&
        choice.count->cores > std::thread::hardware_concurrency())
      warn("the chosen count takes for granted more cores than are here");
    if (choice.count != nullptr) return 0;
    std::fflush(stdout);
    if (!choice.paying) throw base::Error("no count has a whole answer, so none can be chosen");
    throw base::Error(fmt::format("no count is sure to end within {}", base::format_duration(*deadline_)),
                      "allow more time, or probe other counts");
  } catch (const base::Interrupted& interruption) {
    die_of(interruption.signal);
  }

 private:
  void check_flags() const {
    if (command_.empty()) throw base::BadInput("no command is given", "put the job's command last, after --");
    if (!sbatch_ && !forecast::has_placeholder(command_))
      throw base::BadInput("the command has no {ranks}, so every count would run the same job",
                           "write it where the count goes: mpirun -np {ranks} ./app");
    if (sbatch_ && cores_per_rank_)
      throw base::BadInput("--cores-per-rank is for probes on this machine",
                           "put --cpus-per-task among the options of --sbatch");
  }

  forecast::ScanOptions scan_options() const {
    forecast::ProbeOptions probe = probe_.options();
    probe.command = command_;
    probe.store = store_;
    probe.machine = machine_ ? *machine_ : collector::default_machine();
    const double threads = base::parse_number(base::variable_text("OMP_NUM_THREADS")).value_or(1);
    return {.ranks = forecast::parse_counts("--ranks", ranks_.value()),
            .others = also_ ? std::optional(forecast::parse_counts("--also", *also_)) : std::nullopt,
            .probe = probe,
            .deadline = deadline_,
            .cores_per_rank = cores_per_rank_.value_or(static_cast<size_t>(std::clamp(threads, 1.0, 1e6))),
            .starting =
                [](size_t ranks, const std::string& job) {
                  fmt::print(stderr, "Probing {}{}.\n", counted(ranks, "rank"),
                             job.empty() ? "" : " in job " + job);
                },
            .failed = [](const std::string& output) { fmt::print(stderr, "{}", output); }};
  }

  // The same probe, for a batch job.
  std::vector<std::string> predict_words() const {
    std::vector<std::string> words = probe_.words();
    words.insert(words.begin(), {std::filesystem::read_symlink("/proc/self/exe"), "predict", "--json",
                                 "--no-model", "--store", std::filesystem::absolute(store_)});
    if (machine_) words.push_back("--machine=" + *machine_);
    words.emplace_back("--");
    return words;
  }

  // Those of the job's options that set its count.
  std::string resources_of(const forecast::Choice& choice, size_t cores_per_rank) const {
    if (choice.count == nullptr) return "";
    const slurm::SbatchOptions given = sbatch_ ? command_probe_options(*sbatch_) : slurm::SbatchOptions();
    std::vector<std::string> words;
    const slurm::SbatchOptions chosen = forecast::job_options_at(given, choice.count->ranks);
    for (const char* name : forecast::sizing_options) {
      if (const auto value = chosen.value(name)) words.push_back(fmt::format("--{}={}", name, *value));
    }
    if (choice.count->tasks_per_node > 0 && !chosen.has("ntasks-per-node"))
      words.push_back(fmt::format("--ntasks-per-node={}", choice.count->tasks_per_node));
    if (!sbatch_ && cores_per_rank > 1) words.push_back(fmt::format("--cpus-per-task={}", cores_per_rank));
    return fmt::to_string(fmt::join(words, " "));
  }

  std::optional<std::string> ranks_;
  std::optional<std::string> also_;
  std::optional<double> deadline_;
  std::optional<std::string> sbatch_;
  std::optional<size_t> cores_per_rank_;
  ProbeFlags probe_;
  std::vector<std::string> command_;
};

}  // namespace

constinit const Subcommand scale_command = {
    "scale", "Probe a job at several rank counts, and choose one",
    "perfcast scale --ranks 1,2,4,8 -- mpirun -np {ranks} ./app\n"
    "  perfcast scale --ranks 64,128,256 --deadline 6h --sbatch '--partition=debug' -- srun ./app",
    make<Scale>};

}  // namespace perfcast::cli
