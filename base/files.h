// Reading and writing whole files, with errors that name the file and the system's reason.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace perfcast::base {

// Throws Error when the file cannot be read.
std::string read_file(const std::filesystem::path& path);

// Publishes the bytes by a rename, so the file is whole or as it was, also on a full disk.
// A device or pipe, such as /dev/stdout, is written in place.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// The folder with the plugin and the preloaded libraries, found from the running program.
std::filesystem::path library_folder();

}  // namespace perfcast::base
