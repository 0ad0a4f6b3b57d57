#include "base/input.h"

#include <archive.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace perfcast::base {
namespace {

constexpr size_t block_bytes = 1 << 16;
constexpr size_t max_line_bytes = 1 << 20;
constexpr size_t most_barren_lines = 4'000'000;
constexpr size_t most_barren_bytes = 256 << 20;
constexpr size_t excerpt_bytes = 48;

}  // namespace

Input::Input(const std::string& path)
    : name_(path == "-" ? "standard input" : path), archive_(archive_read_new(), archive_read_free) {
  std::error_code ignored;
  if (path.empty()) throw BadInput("a file's name is empty", "name a file, or - for standard input");
  if (std::filesystem::is_directory(path, ignored)) throw BadInput(path + " is a folder", "name a file");
  archive* const handle = archive_.get();
  archive_read_support_filter_gzip(handle);
  archive_read_support_filter_xz(handle);
  archive_read_support_filter_bzip2(handle);
  archive_read_support_filter_zstd(handle);
  archive_read_support_filter_lz4(handle);
  archive_read_support_format_raw(handle);
  archive_read_support_format_empty(handle);
  // A pipe that libarchive opens by name is read to its end on closing, also after a refusal.
  if (path != "-") file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (path != "-" && !file_) throw BadInput(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  if (archive_read_open_fd(handle, file_ ? file_.get() : STDIN_FILENO, block_bytes) != ARCHIVE_OK) fail();
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(handle, &entry);
  if (status < ARCHIVE_WARN) fail();
  ended_ = status == ARCHIVE_EOF;
}

std::string_view Input::next_block() {
  const void* bytes = nullptr;
  size_t size = 0;
  la_int64_t offset = 0;
  if (!unread_.empty() || ended_) return std::exchange(unread_, {});
  if (archive_read_data_block(archive_.get(), &bytes, &size, &offset) < ARCHIVE_WARN) fail();
  ended_ = size == 0;
  return {static_cast<const char*>(bytes), size};
}

bool Input::read_into(std::string& text, size_t most_bytes,
                      const std::function<void(std::string_view)>& check) {
  while (!(unread_ = next_block()).empty() && text.size() < most_bytes) {
    const std::string_view piece = unread_.substr(0, most_bytes - text.size());
    unread_.remove_prefix(piece.size());
    if (check) check(piece);
    // Pages that stay unused cost only addresses, and with long steps the copy is small beside the whole.
    for (size_t room = most_bytes; text.size() + piece.size() > text.capacity(); room /= 4) {
      if (room / 4 < text.size() + piece.size()) text.reserve(room);
    }
    text += piece;
  }
  return unread_.empty();
}

void Input::fail() const {
  const int code = archive_errno(archive_.get());
  if (code > 0 && code != EILSEQ)
    throw BadInput(fmt::format("cannot read {}: {}", name_, std::strerror(code)));
  throw BadInput(fmt::format("cannot unpack {}: it is damaged or cut short", name_),
                 "copy or compress it again");
}

void Barren::add(size_t lines, size_t bytes, const std::string& source) {
  lines_ += lines;
  bytes_ += bytes;
  if (lines_ <= most_barren_lines && bytes_ <= most_barren_bytes) return;
  throw BadInput(fmt::format("{} goes on for more than {} with nothing that can be used", source,
                             lines_ > most_barren_lines ? fmt::format("{} lines", most_barren_lines)
                                                        : fmt::format("{} MiB", most_barren_bytes >> 20)),
                 "check that it is the right file");
}

Lines::Lines(const std::string& path) : Lines(std::make_shared<Input>(path)) {}

Lines::Lines(const std::shared_ptr<Input>& input)
    : Lines(input->name(), [input] { return input->next_block(); }) {}

Lines::Lines(std::string name, std::function<std::string_view()> next_block)
    : name_(std::move(name)),
      next_block_(std::move(next_block)),
      block_(next_block_()),
      line_end_(line_end_of(block_)) {}

std::optional<std::string_view> Lines::next() {
  joined_.clear();
  size_t end = 0;
  while ((end = block_.find(line_end_)) == std::string_view::npos) {
    joined_ += block_;
    if (joined_.size() > max_line_bytes) {
      throw fault_at(name_, number_ + 1, fmt::format("the line is longer than {} MiB", max_line_bytes >> 20),
                     "check that this is a text file");
    }
    block_ = next_block_();
    if (block_.empty()) break;
  }
  if (block_.empty() && joined_.empty()) return std::nullopt;
  std::string_view line = block_.substr(0, end);
  if (!block_.empty()) block_.remove_prefix(end + 1);
  if (!joined_.empty()) line = joined_ += line;
  if (++number_ == 1 && line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  if (line.ends_with('\r')) line.remove_suffix(1);
  in_line_ = false;
  bytes_ = line.size();
  return line;
}

void Lines::pass_over() {
  if (std::exchange(passed_until_, number_) != number_ - 1) barren_ = {};
  barren_.add(1, bytes_, name());
}

BadInput fault_at(const std::string& source, size_t line, const std::string& what, std::string fix) {
  return BadInput(fmt::format("{}:{}: {}", source, line, what), std::move(fix));
}

std::string excerpt(std::string_view text) {
  std::string shown = "'";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool inside_character = (byte & 0xC0) == 0x80 && shown.size() <= excerpt_bytes + 3;
    if (shown.size() > excerpt_bytes && !inside_character) return shown + "...'";
    shown += byte < ' ' || byte == 0x7F ? ' ' : c;
  }
  return shown + "'";
}

}  // namespace perfcast::base
