// A trial as a batch job: what the job does on its node, and what the driver makes of its end.
#pragma once

#include "slurm/queue.h"
#include "study/journal/journal.h"

namespace perfcast::study {

// Carries the trial out, if the ticket is this job's. Its runs are the given machine's, or else this node's.
// Throws Interrupted and Error.
void execute_in_job(const std::filesystem::path& trial, const std::string& ticket,
                    const std::optional<std::string>& machine, const base::Warn& warn);

// Slurm ends a job's steps before its script, so the trial may have taken that for a crash of its own. The
// job's state therefore overrules the trial's failure. Nothing where the job has left no result, through no
// fault of the configuration.
std::optional<Outcome> outcome_of_job(const std::filesystem::path& trial, const slurm::BatchJob& ended);

}  // namespace perfcast::study
