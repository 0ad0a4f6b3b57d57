// What stands between a C caller and our C++: exceptions become a status, and the caller's state is set
// aside.
#pragma once

#include <filesystem>
#include <functional>

#include "c_api/perfcast.h"

namespace perfcast::c_api {

// Does the work in the C locale and with cancellation held off, and keeps its error for perfcast_error().
perfcast_status guarded(const std::function<void()>& work) noexcept;

// These throw BadInput.
void require_argument(const void* pointer, const char* name);
void require_confidence(double confidence);
// Always a file: "-" is not the caller's standard input.
std::filesystem::path file_argument(const char* path);

}  // namespace perfcast::c_api
