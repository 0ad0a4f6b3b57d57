#include "collector/store/lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sys/stat.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <utility>

#include "base/held_signals.h"
#include "collector/store/owner.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using LockClock = std::chrono::steady_clock;

constexpr auto retry_pause = 10ms;
constexpr auto silent_wait = 1s;
constexpr auto heartbeat_pause = 5s;
// An owner on another node counts as dead when its link has not been touched for this long, by our own
// clock. NFS may show the same times for 60 s.
constexpr auto longest_owner_silence = 90s;

time_t touched(const fs::path& link) {
  struct stat status{};
  lstat(link.c_str(), &status);
  return status.st_mtime;
}

std::string who_holds(const fs::path& link, const std::string& owner) {
  struct stat status{};
  const passwd* user = lstat(link.c_str(), &status) == 0 ? getpwuid(status.st_uid) : nullptr;
  return fmt::format(
      "waiting for {}, which {} of user {} holds{}", link.string(), describe_owner(owner),
      user ? user->pw_name : std::to_string(status.st_uid),
      presence_of(owner) == Presence::on_another_node
          ? fmt::format("; it is taken over after {} s of silence", longest_owner_silence.count())
          : "");
}

std::error_code acquire(const fs::path& link, base::Warn warn = {});

// Of all who find the owner dead, one at a time looks again and removes the link. Otherwise a slow
// one would remove the lock that a quick one has just taken.
std::error_code evict(const fs::path& link, const fs::path& dead_owner) {
  const fs::path turn = link.string() + ".evict";
  std::error_code failure = acquire(turn);
  if (failure) return failure;
  std::error_code ignored;
  if (fs::read_symlink(link, ignored) == dead_owner) fs::remove(link, failure);
  fs::remove(turn, ignored);
  return failure;
}

std::error_code acquire(const fs::path& link, base::Warn warn) {
  const LockClock::time_point start = LockClock::now();
  std::pair<fs::path, time_t> last_seen;
  LockClock::time_point last_change;
  for (;; std::this_thread::sleep_for(retry_pause)) {
    std::error_code failure;
    fs::create_symlink(this_owner_on_host(), link, failure);
    if (failure != std::errc::file_exists) return failure;
    const std::pair seen(fs::read_symlink(link, failure), touched(link));
    if (failure == std::errc::no_such_file_or_directory) continue;
    if (failure) return failure;
    if (std::exchange(last_seen, seen) != seen) last_change = LockClock::now();
    const Presence owner = presence_of(seen.first);
    if (owner == Presence::gone ||
        (owner == Presence::on_another_node && LockClock::now() - last_change > longest_owner_silence)) {
      failure = evict(link, seen.first);
      if (failure) return failure;
    } else if (warn && LockClock::now() - start > silent_wait) {
      std::exchange(warn, {})(who_holds(link, seen.first));
    }
  }
}

}  // namespace

StoreLock::StoreLock(fs::path path, const base::Warn& warn)
    : path_(std::move(path)), failure_(acquire(path_, warn)) {
  if (failure_) return;
  // The thread is born deaf to signals, so that those which the caller waits for reach the caller.
  const base::HeldSignals deaf(base::every_signal());
  heartbeat_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    while (!std::condition_variable_any().wait_for(lock, stop, heartbeat_pause,
                                                   [&] { return stop.stop_requested(); })) {
      utimensat(AT_FDCWD, path_.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
    }
  });
}

StoreLock::~StoreLock() {
  heartbeat_ = {};
  std::error_code ignored;
  if (is_held()) fs::remove(path_, ignored);
}

bool StoreLock::is_held() const {
  std::error_code absent;
  return !failure_ && fs::read_symlink(path_, absent) == this_owner_on_host();
}

}  // namespace perfcast::collector
