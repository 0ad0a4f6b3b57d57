// What the handler of a stopped call works with, and how handlers are listed.
#pragma once

#include <functional>
#include <vector>

#include "instrument/guard/calls/memory_habits.h"
#include "instrument/guard/calls/network.h"
#include "instrument/guard/calls/readers.h"
#include "instrument/guard/commands/environment.h"
#include "instrument/guard/files/place.h"
#include "instrument/guard/script/steps.h"
#include "instrument/guard/tracing/call.h"
#include "instrument/guard/tracing/failures.h"
#include "instrument/guard/tracing/filter.h"
#include "instrument/trace/utilities.h"

namespace perfcast::guard {

struct CallContext {
  Scratch& scratch;
  View& view;
  Processes& processes;
  Network& network;
  const ProbeSettings& settings;
  Readers& readers;
  Failures& failures;
  FalseReads& reads;
  ScriptSteps& steps;
  MemoryHabits& memory;
};

struct Trap {
  long number;
  // Throws Errno and Refusal. Where it does nothing, the call goes on as it is.
  std::function<void(SystemCall&, CallContext&)> handle;
  Condition condition;
};

using Traps = std::vector<Trap>;

// Which of a call's arguments hold a path, and the folder from which it starts.
struct PathAt {
  int path;
  int folder = -1;  // -1 for the working folder

  PathArgument of(const SystemCall& call) const {
    return {call.process().id, call.thread(), folder < 0 ? AT_FDCWD : call.integer(folder), call.text(path)};
  }
};

// Of the calls whose names end in "at".
inline constexpr PathAt usual_path_at{1, 0};

inline Last last_of_flags(uint64_t flags) { return flags & AT_SYMLINK_NOFOLLOW ? Last::keep : Last::follow; }

inline void note_input(const CallContext& context, const SystemCall& call, const ResolvedPath& place) {
  if (!place.upper_type && place.lower_type == S_IFREG) context.scratch.note_file(Note::input, place.name);
  if (place.lower_type == S_IFDIR && !place.error) context.scratch.note_file(Note::folder, place.name);
  // A utility looks for the file that it is about to make.
  if (!place.type() && !place.is_diverted && !trace::is_utility(call.process().program.name))
    context.scratch.note_file(Note::absent, place.name);
}

inline void follow_route(SystemCall& call, int path, const std::optional<std::string>& route) {
  if (route) call.set_text(path, *route);
}

Traps reading_traps();    // look at a file or folder
Traps writing_traps();    // open one, or change a folder's entries
Traps attribute_traps();  // change a file's mode, owner, times and the like
Traps exec_traps();
Traps outsider_traps();  // act on another process, or on the whole machine
Traps ipc_traps();
Traps socket_traps();

}  // namespace perfcast::guard
