// A user's input file as a stream of blocks or lines, plain or compressed.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/error.h"

struct archive;

namespace perfcast::base {

// Unpacks gzip, xz, bzip2, zstd and lz4, whatever the file is called. "-" is standard input.
// Every failure is a BadInput. A view that comes back is valid until the next call.
class Input {
 public:
  explicit Input(const std::string& path);

  const std::string& name() const { return name_; }
  // The next bytes; empty at the end.
  std::string_view next_block();
  // Appends the rest of the input, but stops where the text has `most_bytes`. False if more was to come,
  // which a later call gives. `check` sees each piece first, and may throw.
  bool read_into(std::string& text, size_t most_bytes,
                 const std::function<void(std::string_view)>& check = {});

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  Descriptor file_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::string_view unread_;  // of the last block
  bool ended_ = false;
};

// The input since its last record. A reader that keeps nothing of it would never reach a limit of size.
class Barren {
 public:
  // Throws BadInput above 4 million lines, which is more than a spreadsheet's empty rows, or 256 MiB.
  void add(size_t lines, size_t bytes, const std::string& source);

 private:
  size_t lines_ = 0;
  size_t bytes_ = 0;
};

// Lines without their LF, CRLF or CR, and without a UTF-8 byte-order mark. Refuses a line above 1 MiB.
class Lines {
 public:
  explicit Lines(const std::string& path);
  // `next_block` gives bytes that stay valid until its next call, and none at the end.
  Lines(std::string name, std::function<std::string_view()> next_block);

  const std::string& name() const { return name_; }
  std::optional<std::string_view> next();
  // Of the line that was read last, in whole or in part, from 1.
  size_t number() const { return number_ + in_line_; }
  // Says that this line holds no data: it is blank, or a comment. Refuses input that has nothing else to
  // give.
  void pass_over();

  // For what is not read by the line: the bytes that come next, as far as they are at hand; empty at the end.
  std::string_view ahead() { return block_.empty() ? block_ = next_block_() : block_; }
  // Passes the first of them.
  void skip_byte() {
    in_line_ = block_.front() != line_end_;
    number_ += !in_line_;
    block_.remove_prefix(1);
  }

 private:
  explicit Lines(const std::shared_ptr<Input>& input);

  std::string name_;
  std::function<std::string_view()> next_block_;
  std::string_view block_;
  char line_end_;
  std::string joined_;  // a line that spans blocks
  size_t number_ = 0;
  bool in_line_ = false;
  size_t bytes_ = 0;  // of the last line
  size_t passed_until_ = 0;
  Barren barren_;
};

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

BadInput fault_at(const std::string& source, size_t line, const std::string& what, std::string fix = {});

// A piece of input as a message shows it: in quotes, on one line, and cut if it is long.
std::string excerpt(std::string_view text);

}  // namespace perfcast::base
