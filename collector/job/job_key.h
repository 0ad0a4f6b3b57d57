// Tells whether two starts are of the same job.
#pragma once

#include <string>
#include <vector>

namespace perfcast::collector {

// A hash of the command without its secrets, the working folder, the threads and tasks that the environment
// gives it, and the size and time of each file that it names, as they are now.
std::string job_key(const std::vector<std::string>& command);

}  // namespace perfcast::collector
