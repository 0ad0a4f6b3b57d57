// What a workload prints: one result and its warnings, from rank 0 alone.
#pragma once

#include <string>

namespace perfcast::workloads {

// Throws Error on rank 0 if standard output is full or closed, so call it last.
void print_once(const std::string& text);
void warn_once(const std::string& sentence);

}  // namespace perfcast::workloads
