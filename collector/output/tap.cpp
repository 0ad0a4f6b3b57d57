#include "collector/output/tap.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <cstring>

#include "instrument/trace/environment.h"

namespace perfcast::collector {
namespace {

using FileIdentity = std::pair<dev_t, ino_t>;

// None for a closed stream.
std::optional<FileIdentity> file_behind(int descriptor) {
  struct stat file{};
  if (fstat(descriptor, &file) != 0) return std::nullopt;
  return FileIdentity(file.st_dev, file.st_ino);
}

}  // namespace

std::map<std::string, std::string> prompt_output_settings(bool has_pattern) {
  std::map<std::string, std::string> settings = {{trace::line_buffer_variable, has_pattern ? "1" : "2"},
                                                 {"PYTHONUNBUFFERED", "1"},
                                                 {"GFORTRAN_UNBUFFERED_PRECONNECTED", "y"}};
  for (auto& [name, value] : settings) {
    if (const char* users = std::getenv(name.c_str())) value = users;
  }
  return settings;
}

OutputTap::OutputTap(const TapOptions& options, base::Command& command) {
  RelayPlan plan{.progress = options.progress,
                 .trace_folder = command.environment.at(trace::folder_variable)};
  // Two streams to one file share a channel, which keeps their order.
  std::array streams{-1, -1};
  if (!command.output.empty()) {
    const base::Descriptor file =
        above_standard(open(command.output.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0666));
    streams.fill(plan.channels.emplace_back(file.get()).job_end());
  } else {
    const auto output = file_behind(STDOUT_FILENO);
    const auto errors = file_behind(STDERR_FILENO);
    if (output && output != errors && plan.progress)
      streams[0] = plan.channels.emplace_back(STDOUT_FILENO).job_end();
    if (errors) streams[1] = plan.channels.emplace_back(STDERR_FILENO).job_end();
    if (output == errors) streams[0] = streams[1];
    plan.has_status = options.reporter && errors;
  }
  if (plan.channels.empty()) throw base::Error("the job has no output to read");

  int ends[2] = {-1, -1};
  socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends);
  socket_ = above_standard(ends[0]);
  plan.socket = above_standard(ends[1]);
  const bool has_reporter = options.reporter && (plan.has_status || !command.output.empty());
  if (has_reporter && !plan.progress && pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0) {
    copy_ = above_standard(ends[0]);
    plan.copy = above_standard(ends[1]);
  }
  relay_ = fork();
  if (relay_ == 0) relay_output(std::move(plan));
  if (relay_ < 0) throw base::Error(std::string("cannot read the job's output: ") + std::strerror(errno));
  if (has_reporter)
    report_ = [this, report = options.reporter, folder = plan.trace_folder] { report(folder, *this); };
  // The job starts only once the relay is ready for all that it may do.
  plan.socket = base::Descriptor();
  if (recv(socket_.get(), &lost_by_, sizeof lost_by_, 0) <= 0)
    throw base::Error("cannot read the job's output");
  job_ends_ = std::move(plan.channels);
  // Where the relay has closed its end, ours would still take the job's first write, and lose it.
  for (OutputChannel& channel : job_ends_) channel.close();
  command.output.clear();
  command.streams = streams;
}

void OutputTap::job_has_started() {
  job_ends_.clear();
  if (!report_) return;
  reporter_.emplace("perfcast-eta", report_);
}

bool OutputTap::request(RelayRequest kind, const std::string& text) const {
  const std::string message = static_cast<char>(kind) + text;
  return send(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

bool OutputTap::finish(double seconds) {
  dismiss_reporter();
  is_finishing_ = is_finishing_ || request(RelayRequest::finish, "");
  pollfd answer{socket_.get(), POLLIN};
  if (poll(&answer, 1, static_cast<int>(seconds * 1000)) <= 0) return false;
  recv(socket_.get(), &lost_by_, sizeof lost_by_, 0);
  return true;
}

}  // namespace perfcast::collector
