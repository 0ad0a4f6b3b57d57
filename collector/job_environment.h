// The environment that brings the preloaded libraries into every process of a job, on every node.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace perfcast::collector {

// The variables to set for a job so that each of its processes, on any node, preloads `libraries` (file names
// in base::library_folder()) and sees `settings`. `folder` is the run's own folder, shared by all nodes; a
// rank that Open MPI starts where it or a library is missing runs unmeasured.
// The values build on the current environment, so the user's own preloads and Open MPI settings still hold.
std::map<std::string, std::string> job_environment(const std::filesystem::path& folder,
                                                   const std::vector<std::string>& libraries,
                                                   const std::map<std::string, std::string>& settings);

}  // namespace perfcast::collector
