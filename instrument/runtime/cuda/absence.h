// Says why a process that turned to CUDA has no GPU features.
#pragma once

#include <climits>

namespace perfcast::runtime::cuda {

// Leaves a note, for the first reason only.
[[gnu::format(printf, 1, 2)]] void explain_absence(const char* format, ...);

// The user has turned the adapter off.
bool declined();

// The driver has called the adapter, which speaks for itself from now on.
void adapter_reached();

// The process is about to open the driver by its name, as CUDA's runtime does on first use.
void driver_asked_for();

// Finds a loaded library by the start of its file's name.
bool find_loaded(const char* name, char (&path)[PATH_MAX]);

}  // namespace perfcast::runtime::cuda
