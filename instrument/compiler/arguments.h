// What a compiler's command line asks for, and the command line that instruments it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace perfcast::compiler {

using Arguments = std::vector<std::string>;

// The user's arguments, with ours around them. `libraries` holds the plugin and the static runtime.
Arguments instrumenting(const Arguments& user, const std::filesystem::path& libraries);

}  // namespace perfcast::compiler
