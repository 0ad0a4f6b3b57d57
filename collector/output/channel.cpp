#include "collector/output/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "base/error.h"

namespace perfcast::collector {
namespace {

base::Descriptor copy_above_standard(int descriptor) {
  base::Descriptor copy(descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (!copy) throw base::Error(std::string("cannot read the job's output: ") + std::strerror(errno));
  return copy;
}

}  // namespace

base::Descriptor above_standard(int descriptor) {
  return copy_above_standard(base::Descriptor(descriptor).get());
}

int write_all(int destination, std::string_view bytes) {
  while (!bytes.empty()) {
    if (const ssize_t written = write(destination, bytes.data(), bytes.size()); written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd room{destination, POLLOUT};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

OutputChannel::OutputChannel(int destination)
    : destination_(copy_above_standard(destination)), is_terminal_(isatty(destination) == 1) {
  if (is_terminal_) {
    source_ = above_standard(posix_openpt(O_RDWR | O_NOCTTY));
    job_end_ = above_standard(unlockpt(source()) == 0 ? open(ptsname(source()), O_RDWR | O_NOCTTY) : -1);
    tcgetattr(destination, &modes_);
    modes_.c_oflag &= ~OPOST;  // The real terminal turns \n into \r\n, and once is enough.
    tcsetattr(job_end(), TCSANOW, &modes_);
    tcgetattr(job_end(), &modes_);
    copy_size();
  } else {
    int ends[2] = {-1, -1};
    const bool is_made = pipe(ends) == 0;
    source_ = above_standard(is_made ? ends[0] : -1);
    job_end_ = above_standard(ends[1]);
  }
  fcntl(source(), F_SETFL, O_NONBLOCK);
}

int OutputChannel::unread_bytes() const {
  int bytes = 0;
  ioctl(source(), FIONREAD, &bytes);
  return bytes;
}

bool OutputChannel::holds_up_a_writer() const {
  constexpr int filling_ms = 100;
  pollfd no_writer{source(), 0};
  return poll(&no_writer, 1, filling_ms) == 0 && unread_bytes() + PIPE_BUF > fcntl(source(), F_GETPIPE_SZ);
}

int OutputChannel::flush() const {
  const int copy = dup(destination());
  return copy < 0 || ::close(copy) == 0 ? 0 : errno;
}

void OutputChannel::close() {
  source_ = base::Descriptor();
  destination_ = base::Descriptor();
}

bool OutputChannel::copy_size() const {
  winsize real{};
  winsize known{};
  return is_terminal_ && ioctl(destination(), TIOCGWINSZ, &real) == 0 &&
         ioctl(source(), TIOCGWINSZ, &known) == 0 && std::memcmp(&real, &known, sizeof real) != 0 &&
         ioctl(source(), TIOCSWINSZ, &real) == 0;
}

void OutputChannel::copy_modes() {
  termios wanted{};
  if (!is_terminal_ || tcgetattr(source(), &wanted) != 0) return;
  if (wanted.c_iflag == modes_.c_iflag && wanted.c_oflag == modes_.c_oflag &&
      wanted.c_lflag == modes_.c_lflag && std::ranges::equal(wanted.c_cc, modes_.c_cc))
    return;
  modes_ = wanted;
  termios real{};
  if (tcgetattr(destination(), &real) != 0) return;
  real.c_iflag = wanted.c_iflag;
  real.c_oflag = (wanted.c_oflag & ~OPOST) | (real.c_oflag & OPOST);
  real.c_lflag = wanted.c_lflag;
  std::ranges::copy(wanted.c_cc, real.c_cc);
  tcsetattr(destination(), TCSANOW, &real);
}

}  // namespace perfcast::collector
