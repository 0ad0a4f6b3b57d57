// Reading and writing whole files, with errors that name the file and the system's reason.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace perfcast::base {

// Throws BadInput for a file above the limit, before reading any of it. A pipe or device tells no size, and
// may give 64 MiB at most. Throws Error when the file cannot be read.
std::string read_file(const std::filesystem::path& path, size_t most_bytes = size_t{1} << 30);

// Publishes the bytes by a rename, so the file is whole or as it was, also on a full disk. It keeps its
// permissions. A device or pipe, such as /dev/stdout, is written in place.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// The absolute path that writing to this one would change, after all links, also one that leads to no file
// yet.
std::filesystem::path resolved(const std::filesystem::path& path);

// Whether writing `output` would replace that file, or make it, by whichever link or spelling. For the file,
// "-" is standard input. A device or pipe is never replaced.
bool would_replace(const std::filesystem::path& output, const std::filesystem::path& file);

// For a file that the user has named, before the work: throws BadInput if it cannot be written, is read-only,
// or is a database, as a store's is.
void check_output(const std::filesystem::path& path);

// Creates a file that a rename will put in the place of `target`. Nobody may read it who may not read the
// target: it gets the same owner, group, mode and ACL, or less where it cannot. Throws Error.
Descriptor create_draft(const std::filesystem::path& draft, const std::filesystem::path& target);

// The folder with the plugin and the preloaded libraries, found from the running program.
std::filesystem::path library_folder();

}  // namespace perfcast::base
