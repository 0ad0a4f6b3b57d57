// What a compiler's command line asks for, and the command line that instruments it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace perfcast::compiler {

using CompilerArguments = std::vector<std::string>;

// The user's arguments, with ours around them. `libraries` holds the plugin and the static runtime.
CompilerArguments instrumenting(const CompilerArguments& user, const std::filesystem::path& libraries);
// The same for Flang.
CompilerArguments instrumenting_fortran(const CompilerArguments& user,
                                        const std::filesystem::path& libraries);

// Removes from nvcc's arguments those that name a host compiler, and returns the last that they named.
std::optional<std::string> take_host_compiler(CompilerArguments& user);

}  // namespace perfcast::compiler
