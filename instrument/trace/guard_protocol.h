// What Perfcast and the guards of a probe tell each other. All of it passes through the probe's scratch
// folder, which every node shares and which lasts only as long as the probe.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <csignal>

namespace perfcast::trace::guard {

inline constexpr const char* program = "perfcast-guard";
inline constexpr const char* janitor_name = "probe-janitor";

// Begins a line on standard error from a guard that does not start its task. It may have no other way to say
// so.
inline constexpr const char* refusal_prefix = "perfcast-guard refuses: ";

inline constexpr const char* unseen_by_a_node = "a node or its container cannot see ";

// This path exists only for a process under a guard.
inline constexpr const char* presence_path = "/proc/perfcast-guard";

inline constexpr const char* traces_folder = "traces";

// Entries that end in a null: a Setting, then NAME=VALUE. Each program of the job starts with them.
inline constexpr const char* environment_file = "environment";
enum class GuardSetting : char {
  fallback = 'f',  // yields to the job's own value
  list = 'l',      // an item that the variable's list, separated by colons, must hold
  own = 'o',       // for the guards themselves
};

// The outermost folder that was made only to hold the scratch folder, if there is one.
inline constexpr const char* made_folder_file = "made";

// One byte, which is overwritten in place, since NFS may hide a new file for a minute. Guards poll it.
inline constexpr const char* order_file = "order";
enum class Directive : char {
  run = 'r',
  publish = 'p',  // list the job's sockets, and from now on allow no new connection to any other
  cut = 'c',      // end the connections that lead elsewhere
  stop = 's',
};

// Makes the first guard read the order at once. It also gets this signal when Perfcast dies.
inline constexpr int order_signal = SIGPWR;

// Lines of a StepOrder and a number, for the first guard. It obeys them once the job is cut off.
inline constexpr const char* step_orders_file = "step_orders";
enum class StepOrder : char {
  end_early = 'e',  // a step
  pass_over = 'p',  // most of the turns to come of a series
};

// The text of each script that has been started.
inline constexpr const char* scripts_folder = "scripts";
inline constexpr char word_end = '\x1f';

// Each guard keeps a file named HOST.PID here for as long as it runs.
inline constexpr const char* alive_folder = "alive";

// Each guard appends lines to a file named HOST.PID here: a Note, then its text.
inline constexpr const char* notes_folder = "notes";
enum class Note : char {
  refused = 'r',        // why a part of the job cannot be guarded, and so did not start
  held_back = 'h',      // a command or call that would have acted outside the job
  held_work = 'w',      // the same, where that is part of the job's work
  held_submit = 'j',    // the same, where it would have submitted a job
  hindered = 'i',       // how the guard got in the job's way
  failed_step = 'f',    // a program, and how it ended
  disk_full = 'd',      // the folder
  left_running = 'l',   // a program that outlived the job
  launch_errors = 'o',  // a file that takes a launcher's standard error
  input = 'n',          // a real file that the job has read, run or looked at, other than the system's
  folder = 'z',         // a real one that it has looked at or, with "/." at its end, listed
  absent = 'a',         // what it has looked for and not found
  memory_habit = 'y',   // why it may need other memory than its processes hold
  output = 'u',         // a file that it has written
  // These two name a file that the job has written since it was cut off, and now opens to read.
  read_back = 'k',        // ahead of the name: when it was begun or 0, and now, without the guard's delay
  read_by_utility = 'm',  // as by `cp` or `grep`
  read_by_driver = 'v',   // a program that reads such a file, or the output, of one that it has started
  // These have WORDS, each followed by `word_end`, or a CLOCK: seconds since 1970, the delay and its sure
  // part.
  script = 'S',        // its number, that of the one around it or 0, its file in `scripts_folder`, WORDS
  step_began = 'B',    // its number, its script's, its series, its turn in that, CLOCK, WORDS
  step_passed = 'P',   // the same
  step_goes_on = 'G',  // the number of one that cannot be ended early
  // Its number, CLOCK, whether it was ended early, and had other nodes; a hash of its real inputs; whether it
  // read a changed file, and a false one; the name of an unfinished one that it read.
  step_ended = 'E',
  // A process id, seconds since 1970, its delay so far, the part of that for copies, and its CPU seconds.
  clock = 'c',
  gone = 'g',        // a process id
  end = 'e',         // from the first guard, if the job ran to its end: its delay, and the sure part
  obeyed = 'b',      // the Order
  cannot_cut = 'x',  // why the job is still connected to the outside
};

// A guard notes one more of each kind of file, to show that there are too many.
inline constexpr size_t most_noted_files = 2000;

// Calls `change`, and then gives the folder its earlier times back.
template <class Change>
void keeping_times(const char* folder, const Change& change) {
  struct stat before{};
  const bool exists = stat(folder, &before) == 0;
  change();
  const std::array times{before.st_atim, before.st_mtim};
  if (exists) utimensat(AT_FDCWD, folder, times.data(), 0);
}

}  // namespace perfcast::trace::guard
