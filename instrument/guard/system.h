// Paths and system calls, as the guard uses them.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace perfcast::guard {

// Thrown while a call of the job's is handled, it makes that call fail with this number.
struct Errno {
  int number;
};

// A part of the job cannot be guarded, so the probe ends. The text says why.
struct Refusal {
  std::string reason;
};

// As env and the shells exit when they fail themselves.
inline constexpr int refusal_status = 125;
inline constexpr int cannot_run_status = 126;
inline constexpr int not_found_status = 127;

// Throws errno if the result is negative.
long check(long result);

class File {
 public:
  File() = default;
  explicit File(long descriptor) : descriptor_(static_cast<int>(descriptor)) {}
  File(const std::string& path, int flags, mode_t mode = S_IRUSR | S_IWUSR)
      : descriptor_(open(path.c_str(), flags | O_CLOEXEC, mode)) {}
  File(File&& other) noexcept { std::swap(descriptor_, other.descriptor_); }
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();  // It keeps errno.

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  std::string read(size_t most_bytes) const;
  bool write(std::string_view bytes) const;

 private:
  int descriptor_ = -1;
};

// Empty where the file cannot be read.
std::string content_of(const std::string& path);
std::optional<std::string> link_target(const std::string& path);
// S_IFMT bits, of a symbolic link itself. 0 where there is no such file, with errno set.
mode_t type_of(const std::string& path);
// Of a symbolic link itself. Throws Errno.
struct stat status_of(const std::string& path);
// Without "." and "..". Empty where the folder cannot be read.
std::vector<std::string> names_in(const std::string& folder);
// Also where the job has taken its own rights away.
void remove_tree(const std::string& path);

std::string join(std::string_view folder, std::string_view name);
std::string parent_of(std::string_view path);
std::string last_name(std::string_view path);
// A folder is within itself.
bool is_within(std::string_view path, std::string_view folder);

std::vector<std::string> split(std::string_view text, char separator);
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);
std::string hash_of(std::string_view text);
std::string variable(const char* name);

const std::string& host_name();
// It tells this node from all others, and from itself before a restart.
const std::string& boot_id();
double seconds_since_1970();
void sleep_for(double seconds);

}  // namespace perfcast::guard
