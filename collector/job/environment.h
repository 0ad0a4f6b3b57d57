// The environment that brings the preloaded runtime into every process of a job, on every node.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace perfcast::collector {

// The variables to set for a job so that each of its processes, on any node, preloads the runtime and sees
// `settings`. `folder` is the run's own folder, shared by all nodes; a rank that Open MPI starts where it or
// the runtime is missing runs unmeasured. With a `guard`, such a rank starts under that or not at all.
// The values build on the current environment, so the user's own preloads and Open MPI settings still hold.
std::map<std::string, std::string> job_environment(const std::filesystem::path& folder,
                                                   const std::map<std::string, std::string>& settings,
                                                   const std::filesystem::path& guard = {});

// Of those: what goes in front of the lists, separated by colons, that the user may have set too.
std::map<std::string, std::string> list_heads();
// And what yields to the job's own, such as another profiler's injection.
std::map<std::string, std::string> default_settings();

}  // namespace perfcast::collector
