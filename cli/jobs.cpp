#include "cli/subcommands.h"

namespace perfcast::cli {

constinit const Subcommand jobs_command = {"jobs",
                                           "Predict a cluster's jobs from its log, and backfill with that",
                                           "perfcast jobs simulate sacct.txt", nullptr};

}  // namespace perfcast::cli
