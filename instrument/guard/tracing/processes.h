// The job's processes and threads under one guard.
#pragma once

#include <sys/types.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "instrument/guard/tracing/tracee.h"

namespace perfcast::guard {

enum class ProcessRole {
  plain,
  launcher,  // starts or serves ranks, and so may always reach its daemons
  hop,       // carries a guard to another node, as mpirun's ssh does; so do the programs that it starts
};

// What a process was last asked to run.
struct Program {
  std::string name;
  ProcessRole role = ProcessRole::plain;
  std::string launch;     // names the guards that it starts elsewhere
  bool is_shell = false;  // or a script of one
};

// How far the guard has put a process behind where it would be by itself.
struct Delay {
  double seconds = 0;
  double copying_seconds = 0;  // the part that it has surely lost, since it did nothing else meanwhile
  double born = 0;             // when it would have started by itself, in seconds since 1970
  double reached = 0;          // a moment that it would have reached by itself, in seconds since 1970
  double cpu_at_reached = 0;   // its CPU seconds then
  bool is_awaited = false;     // by its parent, at its end
  double noted_at = 0;
  double noted_cpu = 0;
};

// Memory that the guard has mapped in a process, for the arguments that it puts in place of the job's.
struct Buffer {
  uint64_t address = 0;
  size_t size = 0;
};

// Seconds and nanoseconds.
using FileTime = std::pair<long, long>;

// Where a process stands among the scripts that lead to it.
struct ScriptPlace {
  bool starts_steps = false;  // only shells and wrappers have led to it
  bool follows_shell = false;
  size_t id = 0;     // of the innermost script, from 1
  size_t outer = 0;  // of the one that has started that
  pid_t shell = 0;
  std::vector<std::string> timed_words;  // of a `timeout` that has led to it
};

// A program that a script has started, with all that it starts in turn.
struct Step {
  size_t id = 0;
  size_t series = 0;
  pid_t process = 0;
  FileTime began;
  bool is_sleep = false;
  bool has_other_nodes = false;
  bool is_cut_short = false;
  std::set<size_t> inputs;           // hashes of the names of the real files that it has read
  std::set<std::string> own_inputs;  // the first of those names that are no library's or the system's
  bool reads_changed = false;        // a file that the job had written before it began,
  bool reads_false = false;          // and since it was cut off
  std::string unfinished_input;
};

struct GuardedProcess {
  pid_t id = 0;
  pid_t parent = 0;
  Program program;
  bool has_own_program = false;  // and is not just a fork
  bool has_tried_exec = false;
  bool is_tool = false;  // it tries commands out, and its own status tells whether all went well
  bool is_inside_tool = false;
  std::optional<Program> next_program;
  std::shared_ptr<std::vector<Buffer>> spare_buffers = std::make_shared<std::vector<Buffer>>();
  Delay delay;
  bool was_told_to_end = false;       // by the job itself
  std::optional<int> status_of_test;  // where its last child was a test that said no
  ScriptPlace script;
  std::shared_ptr<Step> step;
  std::optional<bool> may_start;  // the program that it is asking for
  bool is_abandoned = false;      // a `sleep` of a watchdog or a monitor that the job has ended
  bool is_driver = false;
  std::optional<Registers> first_call;  // of a step's program: a place at which it can make another
  bool must_exit = false;
};

class SystemCall;

struct Thread {
  // What is left to do when the present call returns.
  struct Pending {
    Registers entry;
    std::function<long(long)> finish;  // may change the result
    bool is_errand = false;            // so the job's own call comes again
  };

  pid_t id = 0;
  std::shared_ptr<GuardedProcess> process;
  Buffer buffer;
  std::optional<Pending> pending;
  // Each may turn the thread's next call into one of the guard's. The thread then makes its own again.
  std::deque<std::function<void(SystemCall&)>> errands;
};

class Processes {
 public:
  Thread& add_process(pid_t id, const GuardedProcess* parent, bool shares_memory);
  Thread& add_thread(pid_t id, const std::shared_ptr<GuardedProcess>& process);
  // Only its first thread is left, in new memory.
  void replace_program(Thread& first);
  void remove(pid_t thread);

  Thread* find(pid_t thread);
  bool is_empty() const { return threads_.empty(); }
  std::vector<std::shared_ptr<GuardedProcess>> all() const;

 private:
  std::map<pid_t, Thread> threads_;
};

}  // namespace perfcast::guard
