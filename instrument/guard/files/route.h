// Which file a call of the job's really goes to. Whatever goes wrong throws Errno: the call fails rather than
// reach the real file.
#pragma once

#include <optional>
#include <string>

#include "instrument/guard/files/place.h"

namespace perfcast::guard {

// None where the path that the job gave will do.
using Redirection = std::optional<std::string>;

// Who may change a file's attributes.
enum class Right { owner, writer };

Redirection route_read(const ResolvedPath& place);

bool open_may_write(int flags);
Last last_of_open(int flags);
// For an open that may write.
Redirection route_open(const View& view, ResolvedPath& place, int flags);

// For a file that the job locks or watches, and so is likely to change. Only a small one is copied.
void copy_up_early(const View& view, ResolvedPath& place);

Redirection route_create(const View& view, const ResolvedPath& place, bool makes_folder);
Redirection route_change(const View& view, ResolvedPath& place, Right right);

// When the job last changed the entries of a real folder, whose own time does not show it.
std::optional<timespec> entries_changed(const ResolvedPath& folder);

}  // namespace perfcast::guard
