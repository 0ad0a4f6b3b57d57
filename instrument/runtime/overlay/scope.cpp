#include "instrument/runtime/overlay/scope.h"

#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>

#include "instrument/runtime/overlay/kernel.h"
#include "instrument/trace/environment.h"

namespace perfcast::overlay {
namespace {

// In these patterns * is any text, # a number and @ this host. A match loses its protection, so they
// are narrow. Sessions of Open MPI, PRRTE, PMIx and MPICH, whose parent folder each site chooses:
constexpr std::array session_folders{"ompi.@*.#",    "openmpi-sessions-*@*", "prte.@*.#",
                                     "prterun.@*.#", "pmix_dstor_*_#",       "spmix_appdir_#*"};
constexpr std::array session_files{"pmix.@*.tool*", "pmix.sys.@*", "mpich_shar_tmp*"};
// Memory that ranks share, directly in /dev/shm:
constexpr std::array memory_files{"vader_segment.*", "sm_segment.*", "osc_rdma.*", "osc_sm.*",
                                  "open_mpi.#",      "mpich_shm_*",  "ucx_shm_*",  "psm*_shm*",
                                  "Intel_MPI_*",     "cuda.shm.*",   "nccl-*",     "__KMP_REGISTERED_LIB_*"};

bool matches(std::string_view name, std::string_view pattern) {
  if (pattern.empty()) return name.empty();
  const std::string_view rest = after(pattern, 1);
  if (pattern[0] == '*') return matches(name, rest) || (!name.empty() && matches(after(name, 1), pattern));
  if (pattern[0] == '#') {
    const size_t digits = before(name, name.find_first_not_of("0123456789")).size();
    return digits > 0 && matches(after(name, digits), rest);
  }
  const std::string_view literal = pattern[0] == '@' ? scope().host.view() : before(pattern, 1);
  return name.starts_with(literal) && matches(after(name, literal.size()), rest);
}

// A folder that is missing keeps its spelling: the overlay stays active, and every change fails.
void find_folder(const char* spelling, Path& canonical) {
  const kernel::File folder(spelling, O_PATH);
  if (folder.error() || kernel::read_link(descriptor_path(folder.descriptor()), canonical)) {
    canonical.assign(spelling);
  }
}

bool read_scope(Scope& result) {
  const char* scratch = std::getenv(trace::overlay_variable);
  result.active = scratch && *scratch;
  if (!result.active) return true;
  find_folder(scratch, result.scratch);
  result.upper_root = result.scratch;
  result.upper_root.join("upper");
  if (const char* traces = std::getenv(trace::folder_variable)) find_folder(traces, result.traces);
  utsname system{};
  uname(&system);
  std::string_view host = system.nodename;
  result.host.assign(take_word(host, "."));
  return true;
}

// Before the job can start a thread or clear its environment.
[[gnu::constructor]] void read_scope_at_load() { scope(); }

}  // namespace

const Scope& scope() {
  static Scope result;
  [[maybe_unused]] static const bool known = read_scope(result);
  return result;
}

bool is_left_alone(std::string_view path, mode_t type, bool folder_is_left_alone) {
  if (path == "/dev/shm") return false;
  if (folder_is_left_alone || path == "/dev" || path == "/proc" || path == "/sys") return true;
  if (path == scope().scratch.view() || path == scope().traces.view()) return true;
  const auto fits = [name = last_name(path)](const char* pattern) { return matches(name, pattern); };
  if (type != S_IFREG && std::ranges::any_of(session_folders, fits)) return true;
  if (type == S_IFDIR) return false;
  return std::ranges::any_of(session_files, fits) ||
         (parent_of(path) == "/dev/shm" && std::ranges::any_of(memory_files, fits));
}

}  // namespace perfcast::overlay
