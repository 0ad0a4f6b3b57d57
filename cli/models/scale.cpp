#include "base/error.h"
#include "cli/subcommands.h"

namespace perfcast::cli {
namespace {

class Scale : public CliCommand {
 public:
  void declare(Flags& flags) override { flags.json(json_); }
  int run() override { throw base::Error("scale is not built yet"); }
};

}  // namespace

constinit const Subcommand scale_command = {"scale", "Probe a job at several rank counts, and choose one",
                                            "perfcast scale --ranks 1,2,4,8 -- mpirun -np {ranks} ./app",
                                            make<Scale>};

}  // namespace perfcast::cli
