#include <fmt/core.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/exit_status.h"
#include "cli/output.h"
#include "cli/progress_flags.h"
#include "cli/runs/live_eta.h"
#include "cli/subcommands.h"
#include "collector/command/naming.h"
#include "collector/job/job_key.h"
#include "collector/job/record.h"
#include "collector/printed/known_programs.h"
#include "forecast/drift/tally.h"
#include "forecast/history/history.h"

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
               "Say on standard error when the job will end, and warn if that is past its limit");
    progress_.declare(flags);
    flags.machine(machine_);
    flags.store(options_.store);
    flags.job(run_.command);
  }

  int run() override {
    if (run_.command.empty())
      throw base::BadInput("no job is given", "put its command last: perfcast run -- COMMAND...");
    run_.id = base::new_run_id();
    if (run_.app.empty()) run_.app = collector::default_app(run_.command);
    run_.machine = machine_ ? *machine_ : collector::default_machine();
    options_.tap.progress = progress_.pattern();
    options_.steps = progress_.counted_steps();
    options_.job_key = collector::job_key(run_.command);
    // A fault in a site's table is told before the job starts.
    if (eta_) collector::read_known_programs();
    if (eta_) options_.tap.reporter = std::bind_front(report_eta, options_.store);
    try {
      return pass_on(collector::record(run_, options_, warn));
    } catch (const base::CannotStart& fault) {
      report_error(fault.what(), fault.fix());
      return fault.exit_status;
    }
  }

 private:
  int pass_on(const collector::Recorded& recorded) const {
    const collector::Ending& ending = recorded.ending;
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
  ProgressFlags progress_;
};

}  // namespace

constinit const Subcommand run_command = {
    "run", "Run a job and record it",
    "perfcast run --app lulesh --param size=30 -- mpirun -np 8 ./lulesh -s 30\n"
    "  perfcast run --eta --progress 'epoch (\\d+)/(\\d+)' -- python3 train.py",
    make<RunCommand>};

}  // namespace perfcast::cli
