#include "instrument/guard/tracing/tracee.h"

#include <elf.h>
#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <array>

#include "instrument/guard/proc.h"
#include "instrument/guard/system.h"

namespace perfcast::guard {
namespace {

// No read may cross into a page that is not mapped.
constexpr uint64_t page_bytes = 4096;
constexpr size_t first_read_bytes = 256;
// As in Linux: one argument of a program, and far more than all of them.
constexpr size_t most_argument_bytes = 32 * page_bytes;
constexpr size_t most_list_bytes = 64 << 20;

template <class Set>
long transfer_set(__ptrace_request request, pid_t thread, long kind, Set&& set) {
  iovec whole{const_cast<std::remove_cvref_t<Set>*>(&set), sizeof set};
  return ptrace(request, thread, kind, &whole);
}

void check_transfer(ssize_t count, size_t size, pid_t thread) {
  if (count < 0 && (errno == EPERM || errno == ENOSYS)) {
    throw Refusal{split(content_of(proc_path(thread, "comm")) + "\n", '\n').front() +
                  " hides its memory from the guard, as a program that you may run but not read does"};
  }
  if (count < 0 && errno == ESRCH) throw Errno{ESRCH};
  if (count != static_cast<ssize_t>(size)) throw Errno{EFAULT};
}

}  // namespace

#if defined(__x86_64__)

const uint32_t native_architecture = AUDIT_ARCH_X86_64;

Registers::Registers(pid_t thread) {
  check(transfer_set(PTRACE_GETREGSET, thread, NT_PRSTATUS, values_));
  number_ = static_cast<long>(values_.orig_rax);
}

void Registers::store(pid_t thread) const {
  user_regs_struct values = values_;
  values.orig_rax = number_;
  transfer_set(PTRACE_SETREGSET, thread, NT_PRSTATUS, values);
}

unsigned long long& Registers::slot(int index) {
  return *std::array{&values_.rdi, &values_.rsi, &values_.rdx, &values_.r10, &values_.r8, &values_.r9}[index];
}

long Registers::result() const { return static_cast<long>(values_.rax); }
void Registers::set_result(long result) { values_.rax = result; }

void Registers::repeat_call() {
  constexpr int instruction_bytes = 2;
  values_.rax = std::exchange(number_, -1);
  values_.rip -= instruction_bytes;
}

#elif defined(__aarch64__)

const uint32_t native_architecture = AUDIT_ARCH_AARCH64;

Registers::Registers(pid_t thread) {
  check(transfer_set(PTRACE_GETREGSET, thread, NT_PRSTATUS, values_));
  number_ = static_cast<long>(values_.regs[8]);
}

void Registers::store(pid_t thread) const {
  transfer_set(PTRACE_SETREGSET, thread, NT_PRSTATUS, values_);
  transfer_set(PTRACE_SETREGSET, thread, NT_ARM_SYSTEM_CALL, static_cast<int>(number_));
}

unsigned long long& Registers::slot(int index) { return values_.regs[index]; }
long Registers::result() const { return static_cast<long>(values_.regs[0]); }
void Registers::set_result(long result) { values_.regs[0] = result; }

void Registers::repeat_call() {
  constexpr int instruction_bytes = 4;
  values_.regs[8] = std::exchange(number_, -1);
  values_.pc -= instruction_bytes;
}

#else

// The guard refuses to start, and only --in-place works.
const uint32_t native_architecture = 0;
Registers::Registers(pid_t) { throw Errno{ENOSYS}; }
void Registers::store(pid_t) const {}
unsigned long long& Registers::slot(int) { return values_; }
long Registers::result() const { return 0; }
void Registers::set_result(long) {}
void Registers::repeat_call() {}

#endif

bool is_entering_call(pid_t thread) {
  __ptrace_syscall_info call{};
  return ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof call, &call) > 0 &&
         call.op == PTRACE_SYSCALL_INFO_ENTRY && call.arch == native_architecture;
}

void resume_interrupted_wait([[maybe_unused]] pid_t thread) {
#if defined(__x86_64__)
  constexpr long restart_unless_handled = -514;  // the kernel's ERESTARTNOHAND
  user_regs_struct values{};
  transfer_set(PTRACE_GETREGSET, thread, NT_PRSTATUS, values);
  const auto call = static_cast<long>(values.orig_rax);
  const bool is_endless =
      call == SYS_semop || (call == SYS_rt_sigtimedwait && values.rdx == 0) ||
      ((call == SYS_epoll_wait || call == SYS_epoll_pwait) && static_cast<int>(values.r10) < 0);
  if (static_cast<long>(values.rax) != -EINTR || !is_endless) return;
  values.rax = restart_unless_handled;
  transfer_set(PTRACE_SETREGSET, thread, NT_PRSTATUS, values);
#endif
}

std::string read_bytes(pid_t thread, uint64_t address, size_t size) {
  std::string bytes(size, '\0');
  const iovec here{bytes.data(), size};
  const iovec there{reinterpret_cast<void*>(address), size};
  check_transfer(process_vm_readv(thread, &here, 1, &there, 1, 0), size, thread);
  return bytes;
}

void write_bytes(pid_t thread, uint64_t address, std::string_view bytes) {
  const iovec here{const_cast<char*>(bytes.data()), bytes.size()};
  const iovec there{reinterpret_cast<void*>(address), bytes.size()};
  check_transfer(process_vm_writev(thread, &here, 1, &there, 1, 0), bytes.size(), thread);
}

std::string read_text(pid_t thread, uint64_t address, size_t most_bytes) {
  std::string text;
  while (text.size() < most_bytes) {
    const uint64_t at = address + text.size();
    const std::string part =
        read_bytes(thread, at, std::min(page_bytes - at % page_bytes, first_read_bytes + text.size()));
    const size_t end = part.find('\0');
    text.append(part, 0, end);
    if (end != std::string::npos && text.size() < most_bytes) return text;
  }
  throw Errno{most_bytes == most_argument_bytes ? E2BIG : ENAMETOOLONG};
}

std::vector<std::string> read_texts(pid_t thread, uint64_t address) {
  std::vector<std::string> texts;
  for (size_t bytes = 0; address != 0; address += sizeof address) {
    const auto pointer = read_value<uint64_t>(thread, address);
    if (pointer == 0) break;
    bytes += texts.emplace_back(read_text(thread, pointer, most_argument_bytes)).size() + sizeof pointer;
    if (bytes > most_list_bytes) throw Errno{E2BIG};
  }
  return texts;
}

}  // namespace perfcast::guard
