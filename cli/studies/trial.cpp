#include "base/stop_signals.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "study/runner.h"
#include "study/runners/batch_trial.h"
#include "study/runners/execution.h"

namespace perfcast::cli {
namespace {

class CarryOut : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.required("FOLDER", folder_, "The trial's folder in the store");
    flags.text("--ticket", "TICKET", ticket_, "In a batch job: the name that its driver gave it");
    flags.machine(machine_);
  }

  int run() override {
    try {
      ticket_ ? study::execute_in_job(folder_, *ticket_, machine_, warn) : study::execute(folder_, warn);
    } catch (const base::Interrupted& interrupted) {
      die_of(interrupted.signal);
    }
    return 0;
  }

 private:
  std::string folder_;
  std::optional<std::string> ticket_;
  std::optional<std::string> machine_;
};

}  // namespace

constinit const Subcommand trial_command = {
    "trial", "Carry out one trial of a study; sweep, learn and tune call it",
    "perfcast trial .perfcast/studies/stencil-5d1c0e7a9b3f2468/7", make<CarryOut>};

}  // namespace perfcast::cli
