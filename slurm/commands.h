// Calling Slurm's commands so that neither the user's settings nor a job's name can change their meaning.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace perfcast::slurm {

// The controller did not answer. It may have carried out the request all the same.
struct SlurmUnreachable : base::Error {
  using Error::Error;
};

// The command ran and failed.
struct SlurmRefusal : base::Error {
  using Error::Error;
};

// The standard output of sbatch, scontrol or the like, with moments as seconds since 1970. Throws the errors
// above, and Error where the command is missing. The command does not see the `hidden` variables.
std::string call_slurm(const std::vector<std::string>& words, std::string_view input = {},
                       const std::vector<std::string>& hidden = {});

// Makes the call a few times over some seconds, while it throws SlurmUnreachable.
void again_while_unreachable(const std::function<void()>& call);
// call_slurm() in that way, for a question.
std::string call_slurm_again(const std::vector<std::string>& words);

// The command, for the clusters of a list such as sbatch's --clusters takes. An empty one changes nothing.
std::vector<std::string> on_clusters(std::vector<std::string> words, const std::string& clusters);
// The names in such a list, as scontrol takes only one. An empty list gives one empty name. Throws Error.
std::vector<std::string> each_cluster(const std::string& clusters);

// The settings in the output of `scontrol show config`, without those that are "(null)".
using Configuration = std::map<std::string, std::string>;
Configuration parse_configuration(const std::string& text);
Configuration read_configuration(const std::string& cluster = {});

// From a line of `scontrol show --oneliner`; empty if it has none.
std::string field_of(const std::string& line, const std::string& key);

// A row for each job that the controller remembers, ended ones too. `fields` are those of squeue --Format.
// A value that Slurm shows as "(null)" is empty.
std::vector<std::vector<std::string>> list_slurm_jobs(const std::vector<std::string>& fields,
                                                      const std::vector<std::string>& options);

// Whether a job in this state, as squeue names it, has left its nodes and will not start again by itself.
bool is_final_slurm_state(std::string_view state);

}  // namespace perfcast::slurm
