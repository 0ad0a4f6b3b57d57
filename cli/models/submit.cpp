#include <fmt/core.h>

#include "base/stop_signals.h"
#include "base/text.h"
#include "cli/models/script_answer.h"
#include "cli/models/script_flags.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "forecast/running/checkpoint.h"

namespace perfcast::cli {
namespace {

class Submit : public StoreCommand {
 public:
  void declare(Flags& flags) override {
    flags.required("SCRIPT", name_, "A batch script, which stays as it is");
    script_.declare(flags);
    flags.flag("--dry-run", is_dry_, "Print the sbatch command, and queue nothing");
    flags.text("--checkpoint-signal", "SIGNAL[@LEAD]", checkpoint_,
               "As for run: send this before the limit, unless the job is sure to finish");
    flags.text("--app", "NAME", app_, "The app's name for its runs [that of the script]");
    flags.params(params_, "A parameter of this run, to predict from later");
    probe_.declare(flags);
    declare_store_flags(flags);
    flags.job(words_);
  }

  int run() override {
    const auto checkpoint =
        checkpoint_ ? std::optional(forecast::parse_checkpoint(*checkpoint_)) : std::nullopt;
    const forecast::ScriptJob job = script_.read(name_, words_);
    if (const slurm::SbatchOption* wait = job.options().find("wait"))
      throw base::BadInput(wait->source.prefix() + "submit cannot --wait for its job",
                           "give sbatch the limits from perfcast predict");
    is_dry_ |= job.options().has("test-only");
    const bool is_terse = job.options().has("parsable") && !is_dry_;
    const forecast::ScriptRequest request = script_.request(job, probe_, store_, machine_, checkpoint);
    if (!json_ && !is_terse) print_script_answer(job, request, probe_.confidence);
    std::fflush(stdout);
    if (request.limits.refusal) throw base::Error(*request.limits.refusal);
    const std::string line =
        slurm::sbatch_line({request.limits.options, "", job.arguments}, base::shell_word(job.name));
    nlohmann::json all = script_answer_json(job, request, probe_.confidence);
    all.update({{"sbatch", line}, {"job", nullptr}});
    std::string last = line;
    try {
      if (!is_dry_) {
        const slurm::JobId id = forecast::submit_script(job, request, store_, run_flags(), warn);
        all["job"] = id.id;
        if (!id.cluster.empty()) all["cluster"] = id.cluster;
        last = (is_terse ? "" : "Submitted batch job ") + id.id;
        if (!id.cluster.empty()) last += (is_terse ? ";" : " on cluster ") + id.cluster;
      }
    } catch (const base::Interrupted& interruption) {
      die_of(interruption.signal);
    }
    json_ ? print_json(all) : fmt::print("{}\n", printable(last));
    return 0;
  }

 private:
  std::vector<std::string> run_flags() const {
    std::vector<std::string> flags = probe_.progress_words();
    if (checkpoint_) flags.push_back("--checkpoint-signal=" + *checkpoint_);
    if (app_) flags.push_back("--app=" + *app_);
    if (machine_) flags.push_back("--machine=" + *machine_);
    for (const auto& [name, value] : params_) flags.push_back(fmt::format("--param={}={}", name, value));
    return flags;
  }

  std::string name_;
  ScriptFlags script_;
  ProbeFlags probe_;
  bool is_dry_ = false;
  std::optional<std::string> checkpoint_;
  std::optional<std::string> app_;
  base::Params params_;
  std::vector<std::string> words_;
};

}  // namespace

constinit const Subcommand submit_command = {
    "submit", "Probe a batch script, and queue it with the time and memory that it needs",
    "perfcast submit job.sbatch\n"
    "  perfcast submit job.sbatch input.dat --dry-run -- --partition=long",
    make<Submit>};

}  // namespace perfcast::cli
