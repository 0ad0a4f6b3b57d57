#include <fmt/core.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/exit_status.h"
#include "cli/output.h"
#include "cli/progress_flags.h"
#include "cli/runs/live_eta.h"
#include "cli/runs/summary.h"
#include "cli/subcommands.h"
#include "collector/command/naming.h"
#include "collector/job/job_key.h"
#include "collector/job/job_signal.h"
#include "collector/job/record.h"
#include "collector/job/slurm_request.h"
#include "collector/printed/known_programs.h"
#include "forecast/batch/earlier_runs.h"
#include "forecast/drift/tally.h"
#include "forecast/history/history.h"
#include "forecast/running/stall_watch.h"
#include "instrument/trace/environment.h"

namespace perfcast::cli {
namespace {

std::string beside_forecast(const forecast::Score& score) {
  return fmt::format(", against a forecast of {}{}", score.forecast.is_complete ? "" : "at least ",
                     base::format_duration(score.forecast.given.median));
}

class RunCommand : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.text("--app", "NAME", run_.app, "The app's name [that of the program]");
    flags.params(run_.params, "A parameter of this run, to predict from later");
    flags.duration("--timeout", options_.timeout_seconds,
                   "Stop the job after this long, and keep the run as a lower bound");
    flags.text("--counters", "LIST", options_.counters, "PAPI events, separated by commas, or none");
    flags.flag("--eta", eta_,
               "Say on standard error when the job will end, and warn of an overrun or a stall");
    flags.duration("--stall-after", stall_seconds_,
                   "The least time without progress that is a stall [a quarter of the run, from 20s to 10m]");
    flags.text("--checkpoint-signal", "SIGNAL[@LEAD]", checkpoint_,
               "Send this that long before the limit, unless the job is sure to finish; implies --eta "
               "[a lead of 10m, or a tenth of a short limit]");
    flags.flag("--summary", summary_,
               "At the end, say what the job used and what to request; --eta does so in a Slurm job");
    flags.text("--submitted", "TICKET", ticket_text_, "For the jobs of perfcast submit");
    progress_.declare(flags);
    flags.machine(machine_);
    flags.store(options_.store);
    flags.job(run_.command);
  }

  int run() override {
    const std::optional<forecast::Checkpoint> checkpoint =
        checkpoint_ ? std::optional(forecast::parse_checkpoint(*checkpoint_)) : std::nullopt;
    // As the step that collector::signal_job() starts on each node.
    if (const std::string folder = base::variable_text(trace::folder_variable);
        checkpoint && run_.command.empty() && !folder.empty()) {
      for (const std::string& program : collector::signal_tasks_here(folder, checkpoint->signal))
        fmt::print("{}\n", printable(program));
      return 0;
    }
    if (run_.command.empty())
      throw base::BadInput("no job is given", "put its command last: perfcast run -- COMMAND...");
    run_.id = base::new_run_id();
    if (run_.app.empty()) run_.app = collector::default_app(run_.command);
    run_.machine = machine_ ? *machine_ : collector::default_machine();
    options_.tap.progress = progress_.pattern();
    options_.steps = progress_.counted_steps();
    options_.job_key = collector::job_key(run_.command);
    arrange_company(checkpoint);
    if (ticket_text_) {
      ticket_ = forecast::parse_ticket(*ticket_text_);
      options_.words = forecast::with_copy(run_.command, *ticket_);
    }
    try {
      return pass_on(collector::record(run_, options_, warn));
    } catch (const base::CannotStart& fault) {
      report_error(fault.what(), fault.fix());
      return fault.exit_status;
    }
  }

 private:
  void arrange_company(const std::optional<forecast::Checkpoint>& checkpoint) {
    const bool is_in_slurm = !base::variable_text("SLURM_JOB_ID").empty();
    if (checkpoint && options_.timeout_seconds && checkpoint->lead_seconds >= options_.timeout_seconds)
      throw base::BadInput("the lead of --checkpoint-signal is not within --timeout", "give a shorter lead");
    if (checkpoint && !options_.timeout_seconds && !is_in_slurm &&
        std::ranges::count(run_.command, "srun") == 0)
      warn("--checkpoint-signal needs a limit, and there is no --timeout and no Slurm job");
    eta_ |= checkpoint.has_value();
    if (eta_) {
      collector::read_known_programs();  // A fault in a site's table is told before the job starts.
      options_.tap.reporter = std::bind_front(report_eta, options_.store, checkpoint);
    }
    options_.companions.emplace_back(
        [this](const std::filesystem::path& folder) { forecast::watch_for_stalls(folder, stall_seconds_); });
    if (!summary_ && !(eta_ && is_in_slurm)) return;
    options_.summarise = std::bind_front(print_summary, run_.app, checkpoint);
    if (is_in_slurm && !collector::is_batch_process(getpid()))
      options_.companions.emplace_back(std::bind_front(summarise_at_limit, run_.app));
  }

  int pass_on(const collector::Recorded& recorded) const {
    const collector::Ending& ending = recorded.ending;
    if (ticket_) forecast::remove_copy(*ticket_);
    if (ticket_ && recorded.stored) forecast::keep_submitted_run(options_.store, *ticket_, run_, recorded);
    const bool tells = recorded.stored && ending.status != base::Status::failed;
    const std::optional<forecast::Score> score =
        tells ? forecast::History(options_.store, run_.command, run_.machine).add_run(run_, options_.job_key)
              : std::nullopt;
    // A log or a pipe gets exactly the job's output.
    if (recorded.stored && isatty(STDERR_FILENO)) {
      std::fprintf(stderr, "perfcast: %s: %s, %s%s (run %.8s)\n", printable(run_.app).c_str(),
                   std::string(name_of(ending.status)).c_str(), base::format_duration(ending.seconds).c_str(),
                   score ? beside_forecast(*score).c_str() : "", run_.id.c_str());
    }
    if (tells) forecast::watch_run(options_.store, run_, warn);
    if (ending.status == base::Status::timeout) return base::timeout_status;
    if (ending.signal != 0) die_of(ending.signal);
    return ending.exit_status;
  }

  base::Run run_;
  collector::RecordOptions options_;
  std::optional<std::string> machine_;
  bool eta_ = false;
  bool summary_ = false;
  std::optional<double> stall_seconds_;
  std::optional<std::string> checkpoint_;
  std::optional<std::string> ticket_text_;
  std::optional<forecast::Ticket> ticket_;
  ProgressFlags progress_;
};

}  // namespace

constinit const Subcommand run_command = {
    "run", "Run a job and record it",
    "perfcast run --app lulesh --param size=30 -- mpirun -np 8 ./lulesh -s 30\n"
    "  perfcast run --eta --progress 'epoch (\\d+)/(\\d+)' -- python3 train.py\n"
    "  perfcast run --checkpoint-signal USR1@10m -- srun ./solver",
    make<RunCommand>};

}  // namespace perfcast::cli
