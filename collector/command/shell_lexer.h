// The tokens of a shell's text. Nothing is expanded, and what stands in $(...) or backticks is part of a
// word.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfcast::collector {

struct ShellToken {
  enum class Kind { word, sign, redirection, here_row };  // A redirection includes its file.
  Kind kind;
  size_t begin;
  std::string_view text;
};

// The end of the letter, escape, quotation or substitution that starts there; npos if it has none.
size_t end_of_piece(std::string_view line, size_t at);

std::string without_quotes(std::string_view word);

// Whether it has the form NAME=VALUE.
bool is_assignment(std::string_view word);

// It gives no tokens for comments and here-documents.
class ShellLexer {
 public:
  explicit ShellLexer(std::string_view line) : line_(line) {}

  std::optional<ShellToken> next();
  // The here-documents that the last line end was followed by, by rows.
  const std::vector<std::string_view>& here_rows() const { return here_rows_; }
  // False after a quotation without an end.
  bool is_whole() const { return at_ != std::string_view::npos; }

 private:
  ShellToken::Kind take();
  std::string_view take_one_of(std::initializer_list<std::string_view> signs);
  std::string_view take_word();
  void skip_blanks();
  void skip_here_documents();

  std::string_view line_;
  size_t at_ = 0;
  std::vector<std::string_view> here_rows_;
  std::vector<std::pair<std::string, bool>> here_documents_;  // the last row, and whether it may follow tabs
};

}  // namespace perfcast::collector
