#include "instrument/guard/tracing/filter.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <vector>

#include "instrument/guard/tracing/tracee.h"

namespace perfcast::guard {
namespace {

// mseal, of Linux 6.10. The next ones change attributes, and libraries do without them.
constexpr uint32_t newest_known_call = 462;

sock_filter load(size_t offset) { return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<uint32_t>(offset)); }
sock_filter verdict(uint32_t action) { return BPF_STMT(BPF_RET | BPF_K, action); }
sock_filter jump(uint16_t test, uint32_t value, uint8_t if_so, uint8_t if_not) {
  return BPF_JUMP(static_cast<uint16_t>(BPF_JMP | test | BPF_K), value, if_so, if_not);
}

}  // namespace

bool install_filter(std::span<const FilterRule> rules) {
  const sock_filter load_number = load(offsetof(seccomp_data, nr));
  std::vector<sock_filter> code = {
      load(offsetof(seccomp_data, arch)),        jump(BPF_JEQ, native_architecture, 1, 0),
      verdict(SECCOMP_RET_TRACE | foreign_call), load_number,
      jump(BPF_JGT, newest_known_call, 0, 1),    verdict(SECCOMP_RET_ERRNO | ENOSYS)};
  for (uint32_t index = 0; index < rules.size(); ++index) {
    const auto& [number, when] = rules[index];
    if (when.mask == 0) {
      code.insert(code.end(), {jump(BPF_JEQ, number, 0, 1), verdict(SECCOMP_RET_TRACE | index)});
      continue;
    }
    code.insert(code.end(), {jump(BPF_JEQ, number, 0, 5),
                             load(offsetof(seccomp_data, args) + sizeof(uint64_t) * when.argument),
                             BPF_STMT(BPF_ALU | BPF_AND | BPF_K, when.mask),
                             jump(BPF_JEQ, when.value, when.is_negated, !when.is_negated),
                             verdict(SECCOMP_RET_TRACE | index), load_number});
  }
  code.push_back(verdict(SECCOMP_RET_ALLOW));
  const sock_fprog program{static_cast<unsigned short>(code.size()), code.data()};
  // Without the flag, kernels before 5.16 restrict the speculation of a filtered process, which slows it.
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) == 0;
}

}  // namespace perfcast::guard
