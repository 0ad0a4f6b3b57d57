#include "collector/probe/output_tail.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <chrono>

#include "collector/output/channel.h"
#include "collector/probe/scratch_folder.h"
#include "instrument/trace/guard_protocol.h"

namespace perfcast::collector {
namespace {

constexpr size_t kept_bytes = 64 << 10;
constexpr int pipe_bytes = 1 << 20;
// Waking for each of a job's lines would cost it more than a file does.
constexpr std::chrono::milliseconds gathering_pause{2};

}  // namespace

std::string refusal_in(std::string_view output) {
  const std::string_view name = trace::guard::program;
  const std::string_view prefix = trace::guard::refusal_prefix;
  for (size_t at = output.find(name); at != std::string_view::npos; at = output.find(name, at + 1)) {
    const size_t end = output.find('\n', at);
    if (end == std::string_view::npos) break;
    const std::string_view rest = output.substr(at, end - at);
    if (rest.starts_with(prefix)) return std::string(rest.substr(prefix.size()));
    // From a login shell, or from slurmstepd.
    for (const char* complaint :
         {": No such file", ": not found", ": Command not found", ": Permission denied"}) {
      if (rest.substr(name.size()).starts_with(complaint))
        return trace::guard::unseen_by_a_node + guard_program().string();
    }
  }
  return "";
}

OutputTail::OutputTail(std::function<void(std::string_view)> also)
    : also_(std::move(also)), wakes_reader_(above_standard(eventfd(0, EFD_CLOEXEC))) {
  std::array ends{-1, -1};
  std::ignore = pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK);
  exit_ = above_standard(ends[0]);
  entrance_ = above_standard(ends[1]);
  fcntl(exit_.get(), F_SETPIPE_SZ, pipe_bytes);
}

OutputTail::~OutputTail() {
  eventfd_write(wakes_reader_.get(), 1);
  if (reader_.joinable()) reader_.join();
}

std::filesystem::path OutputTail::entrance() const {
  return fmt::format("/proc/self/fd/{}", entrance_.get());
}

void OutputTail::start_reading() {
  reader_ = std::thread([this] {
    std::array<pollfd, 2> events{{{exit_.get(), POLLIN}, {wakes_reader_.get(), POLLIN}}};
    while (poll(events.data(), events.size(), -1) < 0 || events[1].revents == 0) {
      if (!read_some()) std::this_thread::sleep_for(gathering_pause);
    }
  });
}

// Returns whether there may be more.
bool OutputTail::read_some() {
  const std::scoped_lock lock(mutex_);
  std::array<char, kept_bytes> buffer;
  const ssize_t count = read(exit_.get(), buffer.data(), buffer.size());
  if (count <= 0) return false;
  if (also_) also_({buffer.data(), static_cast<size_t>(count)});
  const size_t line_start = text_.rfind('\n') + 1;
  text_.append(buffer.data(), count);
  if (refusal_.empty()) refusal_ = refusal_in(std::string_view(text_).substr(line_start));
  text_.erase(0, text_.size() - std::min(text_.size(), kept_bytes));
  return count == std::ssize(buffer);
}

void OutputTail::catch_up() {
  for (size_t bytes = 0; bytes <= pipe_bytes && read_some();) bytes += kept_bytes;
}

std::string OutputTail::text() {
  catch_up();
  const std::scoped_lock lock(mutex_);
  return text_;
}

std::string OutputTail::refusal() {
  catch_up();
  const std::scoped_lock lock(mutex_);
  return refusal_;
}

}  // namespace perfcast::collector
