// The registers and memory of a thread that is stopped at a system call. All that depends on the processor is
// here.
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace perfcast::guard {

// As in seccomp_data.arch. 0 on a processor that the guard does not know.
extern const uint32_t native_architecture;

class Registers {
 public:
  // Throws Errno where the thread has been killed.
  explicit Registers(pid_t thread);
  void store(pid_t thread) const;

  // -1 makes the kernel skip the call.
  long number() const { return number_; }
  void set_number(long number) { number_ = number; }
  uint64_t argument(int index) const { return const_cast<Registers*>(this)->slot(index); }
  void set_argument(int index, uint64_t value) { slot(index) = value; }
  long result() const;
  void set_result(long result);
  // For the registers of a call's entry: once they are stored, the thread makes the call again.
  void repeat_call();

 private:
  unsigned long long& slot(int index);

#if defined(__x86_64__) || defined(__aarch64__)
  user_regs_struct values_{};
#else
  unsigned long long values_ = 0;
#endif
  long number_ = -1;
};

// For a stop of PTRACE_SYSCALL. False, too, before Linux 5.3.
bool is_entering_call(pid_t thread);

// For a thread that is about to get a signal. A traced one is woken even by a signal that it ignores, and
// epoll_wait, for one, would then fail with EINTR. A wait with a time-out still does, as it would start its
// time anew.
void resume_interrupted_wait(pid_t thread);

// These throw Errno as the kernel would for such an argument, and Refusal where the memory is closed to us.
std::string read_bytes(pid_t thread, uint64_t address, size_t size);
std::string read_text(pid_t thread, uint64_t address, size_t most_bytes);
std::vector<std::string> read_texts(pid_t thread, uint64_t address);
void write_bytes(pid_t thread, uint64_t address, std::string_view bytes);

template <class Value>
std::string_view bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class Value>
Value read_value(pid_t thread, uint64_t address) {
  Value value;
  read_bytes(thread, address, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

}  // namespace perfcast::guard
