#include "cli/output.h"
#include "cli/subcommands.h"
#include "study/execution.h"
#include "study/runner.h"

namespace perfcast::cli {
namespace {

class Trial : public Command {
 public:
  void declare(Flags& flags) override {
    flags.required("FOLDER", folder_, "The trial's folder in the store");
  }

  int run() override {
    try {
      study::execute(folder_, warn);
    } catch (const study::Interrupted& interrupted) {
      die_of(interrupted.signal);
    }
    return 0;
  }

 private:
  std::string folder_;
};

}  // namespace

constinit const Subcommand trial_command = {
    "trial", "Carry out one trial of a study; sweep, learn and tune call it",
    "perfcast trial .perfcast/studies/stencil-5d1c0e7a9b3f2468/7", make<Trial>};

}  // namespace perfcast::cli
