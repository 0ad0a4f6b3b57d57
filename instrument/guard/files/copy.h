// Copies files with their holes, mode, times and extended attributes. Everything here throws Errno.
#pragma once

#include <functional>
#include <string>

#include "instrument/guard/system.h"

namespace perfcast::guard {

// Called every few megabytes. It may throw, to give the copy up.
using CopyProgress = std::function<void()>;

enum class Content { keep, drop };

// Of any type; a folder's copy is empty. Returns false if `to` exists.
bool copy_entry(const std::string& from, const std::string& to, Content content,
                const CopyProgress& progress);

void copy_tree(const std::string& from, const std::string& to);

}  // namespace perfcast::guard
