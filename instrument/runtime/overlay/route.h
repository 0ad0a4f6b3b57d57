// Decides, for each kind of call that takes a path, which path libc's own function gets instead.
#pragma once

#include <fcntl.h>

#include <cerrno>
#include <ctime>
#include <type_traits>

#include "instrument/runtime/overlay/place.h"

namespace perfcast::overlay {

// Reports as libc does: 0, or -1 and errno.
inline int libc_result(int error) {
  if (error) errno = error;
  return error ? -1 : 0;
}

struct Route {
  const char* given;
  int error = 0;
  bool diverted = false;
  Path target;  // absolute, so it serves the *at functions whatever their folder

  timespec entries_changed{};  // when the job last changed the entries of a real folder; zero for all else

  const char* path() const { return diverted ? target.c_str() : given; }

  // function(path, arguments...), unless the route is an error.
  template <class Function, class... Arguments>
  auto call(Function function, Arguments... arguments) const {
    using Result = decltype(function(path(), arguments...));
    if (!error) return function(path(), arguments...);
    errno = error;
    if constexpr (std::is_pointer_v<Result>) {
      return Result{};
    } else {
      return Result{-1};
    }
  }

  // function(folder, path, arguments...), unless the route is an error.
  template <class Function, class... Arguments>
  auto call_at(Function function, int folder, Arguments... arguments) const {
    return call([&](const char* routed) { return function(folder, routed, arguments...); });
  }
};

inline Last last_from(int at_flags) { return at_flags & AT_SYMLINK_NOFOLLOW ? Last::keep : Last::follow; }

// The call changes nothing.
Route route_read(int folder, const char* path, Last last = Last::follow);

// The call is open() with these flags.
Route route_open(int folder, const char* path, int flags);

// The call makes a name that must not exist yet.
Route route_create(int folder, const char* path, bool makes_folder = false);

// What the kernel asks of a caller who changes a file's attributes.
enum class Right { owner, owner_or_writer };

// The call changes the attributes of a file that exists.
Route route_change(int folder, const char* path, Last last, Right right);

}  // namespace perfcast::overlay
