#include "study/journal/ticket.h"

#include <fmt/core.h>

#include "base/error.h"

namespace perfcast::study {

namespace fs = std::filesystem;

// A symbolic link, as making one is atomic on NFS and Lustre.
constexpr const char* claim_file = "holder";

std::optional<Ticket> Ticket::found_in(const fs::path& trial) {
  for (const auto& entry : fs::directory_iterator(trial)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(ticket_prefix)) return Ticket(trial, name);
  }
  return std::nullopt;
}

void Ticket::issue() const {
  std::error_code failure;
  fs::create_directory(path_, failure);
  if (failure) throw base::Error(fmt::format("cannot make {}: {}", path_.string(), failure.message()));
}

bool Ticket::withdraw() const {
  std::error_code not_empty;
  return fs::remove(path_, not_empty);
}

void Ticket::discard() const { fs::remove_all(path_); }

std::string Ticket::holder() const {
  std::error_code absent;
  return fs::read_symlink(path_ / claim_file, absent);
}

bool Ticket::claim(const std::string& job_id) const {
  std::error_code taken_or_gone;
  fs::create_symlink(job_id, path_ / claim_file, taken_or_gone);
  return holder() == job_id;
}

}  // namespace perfcast::study
