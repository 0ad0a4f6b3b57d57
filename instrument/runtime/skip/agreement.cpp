#include "instrument/runtime/skip/agreement.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "instrument/runtime/clock.h"
#include "instrument/trace/guard_protocol.h"

namespace perfcast::runtime {
namespace {

// Short, as it lies on the job's stack. A probe in a deeper folder does not skip.
using MovePath = char[1024];
constexpr size_t longest_move_name = 128;

const char* probe_folder;
bool is_skipping;
uint64_t group;
bool is_among_ranks;

bool locate(MovePath& path, const char* name) {
  const int length = std::snprintf(path, sizeof path, "%s/%s", probe_folder, name);
  return length > 0 && static_cast<size_t>(length) + longest_move_name < sizeof path;
}

}  // namespace

bool open_moves(const char* trace_folder) {
  probe_folder = trace_folder;
  MovePath path;
  if (!locate(path, trace::moves_folder) || access(path, F_OK) != 0) return false;
  is_skipping = locate(path, trace::orders_file) && access(path, R_OK) == 0 &&
                access(trace::guard::presence_path, F_OK) == 0;
  return true;
}

bool may_skip() { return is_skipping; }

// The Nth process to be a given rank of so many belongs to the Nth such launch.
uint64_t join_group(int rank, int ranks) {
  is_among_ranks = ranks > 1;
  group = read_clock(CLOCK_REALTIME) ^ (static_cast<uint64_t>(getpid()) << 40);
  for (uint64_t launch = 0; is_among_ranks; ++launch) {
    MovePath path;
    std::snprintf(path, sizeof path, "%s/%s/rank.%d.%d.%" PRIu64, probe_folder, trace::moves_folder, rank,
                  ranks, launch);
    group = launch << 32 | static_cast<uint64_t>(ranks);
    if (symlink("taken", path) == 0 || errno != EEXIST) break;
  }
  return group;
}

bool has_other_ranks() { return is_among_ranks; }

// It is opened anew each time, as NFS shows another node's writes only then.
bool read_order(uint64_t key, uint64_t entry, trace::SkipOrder& order) {
  MovePath path;
  locate(path, trace::orders_file);
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  bool is_found = false;
  for (trace::SkipOrder next; syscall(SYS_read, file, &next, sizeof next) == sizeof next;) {
    if (next.group != group || next.key != key || (next.entry != 0 && next.entry != entry)) continue;
    order = next;
    is_found = true;
  }
  syscall(SYS_close, file);
  return is_found;
}

Step agree(const CheckName& check, const Step& proposal) {
  MovePath path;
  std::snprintf(path, sizeof path, "%s/%s/%" PRIx64 ".%" PRIx64 ".%" PRIx64 ".%" PRIx64 ".%" PRIx64,
                probe_folder, trace::moves_folder, group, check.key, check.entry, check.trips,
                check.position);
  char text[40] = {};
  std::snprintf(text, sizeof text, "%016" PRIx64 " %016" PRIx64, proposal.landing, proposal.next_check);
  if (symlink(text, path) == 0) return proposal;
  if (errno != EEXIST || readlink(path, text, sizeof text - 1) < 0)
    return {check.position, 2 * check.position};
  char* rest = nullptr;
  const uint64_t landing = std::strtoull(text, &rest, 16);
  return {landing, std::strtoull(rest, nullptr, 16)};
}

}  // namespace perfcast::runtime
