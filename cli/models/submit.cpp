#include "base/error.h"
#include "cli/subcommands.h"

namespace perfcast::cli {
namespace {

class Submit : public CliCommand {
 public:
  void declare(Flags& flags) override { flags.json(json_); }
  int run() override { throw base::Error("submit is not built yet"); }
};

}  // namespace

constinit const Subcommand submit_command = {"submit",
                                             "Queue a batch script with the time and memory that it needs",
                                             "perfcast submit job.sbatch", make<Submit>};

}  // namespace perfcast::cli
