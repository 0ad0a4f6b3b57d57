#include "instrument/guard/files/layer.h"

#include <cstdio>

namespace perfcast::guard {

std::string mark_path(const std::string& upper) {
  return join(join(parent_of(upper), marks_name), last_name(upper));
}

std::string stand_in_path(const std::string& upper_folder) {
  return join(join(upper_folder, marks_name), marks_name);
}

void UpperLayer::make_folders(const std::string& folder) const {
  if (type_of(folder) == S_IFDIR) return;
  if (folder.size() > root_.size()) make_folders(parent_of(folder));
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw Errno{errno};
}

std::string UpperLayer::work_path(const std::string& name) const {
  make_folders(root_ + "/work");
  return root_ + "/work/" + name;
}

std::string UpperLayer::unique_work_path() const {
  static unsigned long count = 0;
  return work_path(boot_id() + "-" + std::to_string(getpid()) + "-" + std::to_string(++count));
}

// Not by device, whose number differs between nodes.
std::string UpperLayer::twin_path(const struct stat& real) const {
  return root_ + "/twins/" + std::to_string(real.st_ino) + "-" + std::to_string(real.st_ctim.tv_sec) + "-" +
         std::to_string(real.st_ctim.tv_nsec);
}

bool UpperLayer::set_symlink(const std::string& link, const std::string& target) const {
  make_folders(parent_of(link));
  if (symlink(target.c_str(), link.c_str()) == 0) return true;
  if (errno != EEXIST) throw Errno{errno};
  if (link_target(link) == target) return false;
  const std::string draft = unique_work_path();
  check(symlink(target.c_str(), draft.c_str()));
  check(rename(draft.c_str(), link.c_str()));
  return true;
}

bool UpperLayer::set_mark(const std::string& upper, std::string_view target) const {
  return set_symlink(mark_path(upper), std::string(target));
}

void UpperLayer::record_file_move(const std::string& real, const std::string& name) const {
  set_symlink(forward_path(real), std::to_string(moves().size()) + name);
}

void UpperLayer::record_folder_move(const std::string& from, const std::string& to) const {
  make_folders(parent_of(move_path(0)));
  const std::string move = from + "/" + to;
  for (size_t index = moves().size(); symlink(move.c_str(), move_path(index).c_str()) != 0; ++index) {
    if (errno != EEXIST) throw Errno{errno};
  }
}

const std::vector<UpperLayer::Move>& UpperLayer::moves() const {
  while (const auto move = link_target(move_path(moves_.size()))) {
    const size_t between = move->find("//");
    moves_.push_back({move->substr(0, between), move->substr(between + 1)});
  }
  return moves_;
}

// A real path is the name before any move, so replaying the moves since then gives the present name.
std::string UpperLayer::name_of_real(const std::string& real) const {
  std::string name = real;
  size_t index = 0;
  if (const auto forward = link_target(forward_path(real))) {
    index = std::stoul(*forward);
    name = forward->substr(forward->find('/'));
  }
  for (const std::vector<Move>& all = moves(); index < all.size(); ++index) {
    if (is_within(name, all[index].from)) name.replace(0, all[index].from.size(), all[index].to);
  }
  return name;
}

}  // namespace perfcast::guard
