// Making a store's folder.
#pragma once

#include <filesystem>
#include <system_error>

namespace perfcast::collector {

// Makes the folder where it is missing. A new store tells git to ignore it. Returns the system's reason.
std::error_code make_store(const std::filesystem::path& store);

}  // namespace perfcast::collector
