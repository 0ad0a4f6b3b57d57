// A system call at which a thread is stopped, and the ways to change it. The job's registers are put back
// when the call returns, and its memory is never used for new arguments: Go's stacks have no room to spare.
#pragma once

#include <climits>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "instrument/guard/tracing/processes.h"

namespace perfcast::guard {

class SystemCall {
 public:
  explicit SystemCall(Thread& thread) : thread_(thread), entry_(thread.id), changed_(entry_) {}

  pid_t thread() const { return thread_.id; }
  GuardedProcess& process() const { return *thread_.process; }
  long number() const { return entry_.number(); }
  uint64_t operator[](int index) const { return entry_.argument(index); }
  int integer(int index) const { return static_cast<int>(entry_.argument(index)); }
  std::string text(int index) const { return read_text(thread(), entry_.argument(index), PATH_MAX); }

  void become(long number);
  void set(int index, uint64_t value);
  void set_bytes(int index, std::string_view bytes);
  void set_text(int index, const std::string& text) { set_bytes(index, {text.c_str(), text.size() + 1}); }
  void set_texts(int index, const std::vector<std::string>& texts);
  // The kernel never sees the call. A negative result is an errno.
  void answer(long result) { answer_ = result; }
  // Gets the kernel's result, and returns the job's. It may throw Errno.
  void then(std::function<long(long)> finish) { finish_ = std::move(finish); }

  bool is_done_by_guard = false;  // so its time is the job's own

  bool is_untouched() const { return !answer_ && !is_changed_ && bytes_.empty() && !finish_; }
  // In place of carry_out(): the kernel skips the call, and the thread makes it again.
  void repeat();

  // Applies all that. A thread that lacks a buffer maps one instead, and then makes its call again; so what
  // was done for the call so far must bear repeating.
  // Returns whether it was applied.
  bool carry_out();

 private:
  size_t append(std::string_view bytes);
  bool has_buffer();

  Thread& thread_;
  Registers entry_;
  Registers changed_;
  bool is_changed_ = false;
  std::string bytes_;
  std::map<int, size_t> argument_offsets_;
  std::vector<size_t> pointer_offsets_;  // where bytes_ holds an offset into itself
  std::optional<long> answer_;
  std::function<long(long)> finish_;
};

// For a stop at the entry of any call.
void run_errand(Thread& thread);
// For the stop at the return of a call that left something pending.
void finish_call(Thread& thread);

}  // namespace perfcast::guard
