#include "collector/output/pager_keys.h"

#include <sys/inotify.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace perfcast::collector {

PagerKeys::PagerKeys(const OutputChannel& channel) : channel_(channel) {
  if (!channel.is_terminal()) return;
  openings_ = base::Descriptor(inotify_init1(IN_NONBLOCK));
  inotify_add_watch(openings_.get(), ptsname(channel.source()), IN_OPEN | IN_CLOSE);
}

bool PagerKeys::are_wanted() {
  for (inotify_event event{}; openings_ && read(openings_.get(), &event, sizeof event) > 0;)
    is_held_ = (event.mask & IN_OPEN) != 0;
  termios modes{};
  return is_held_ && tcgetattr(channel_.source(), &modes) == 0 && (modes.c_lflag & ICANON) == 0 &&
         tcgetpgrp(channel_.destination()) == getpgrp();
}

void PagerKeys::pass() const {
  std::array<char, 256> keys{};
  int typed = 0;
  if (ioctl(channel_.destination(), FIONREAD, &typed) != 0 || typed == 0) return;
  const ssize_t size = read(channel_.destination(), keys.data(), std::min<size_t>(typed, keys.size()));
  [[maybe_unused]] const ssize_t lost_if_full =
      write(channel_.source(), keys.data(), std::max<ssize_t>(size, 0));
}

}  // namespace perfcast::collector
