#include "collector/command/shell_lexer.h"

#include <algorithm>
#include <cctype>
#include <utility>

namespace perfcast::collector {
namespace {

constexpr size_t no_place = std::string_view::npos;

}  // namespace

size_t end_of_piece(std::string_view line, size_t at) {
  std::string closers;
  do {
    if (at >= line.size()) return no_place;
    const char letter = line[at++];
    const char closer = closers.empty() ? '\0' : closers.back();
    if (!closers.empty() && letter == closer) {
      closers.pop_back();
    } else if (closer == '\'' || letter == '\\') {
      at += closer != '\'';
    } else if (closer == '`') {
      continue;
    } else if (letter == '$' && at < line.size() && (line[at] == '(' || line[at] == '{')) {
      closers += line[at++] == '(' ? ')' : '}';
    } else if (letter == '`' || letter == '"' || (letter == '\'' && closer != '"')) {
      closers += letter;
    } else if (letter == '(' && closer == ')') {
      closers += ')';
    }
  } while (!closers.empty());
  return std::min(at, line.size());
}

std::string without_quotes(std::string_view word) {
  std::string plain;
  char quote = '\0';
  for (size_t i = 0; i < word.size(); ++i) {
    if (word[i] == '\\' && quote != '\'' && i + 1 < word.size()) {
      plain += word[++i];
    } else if (quote == '\0' ? word[i] == '\'' || word[i] == '"' : word[i] == quote) {
      quote = quote == '\0' ? word[i] : '\0';
    } else {
      plain += word[i];
    }
  }
  return plain;
}

bool is_assignment(std::string_view word) {
  const std::string_view name = word.substr(0, word.find('='));
  return !name.empty() && name.size() < word.size() &&
         std::ranges::all_of(
             name, [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; });
}

std::optional<ShellToken> ShellLexer::next() {
  here_rows_.clear();
  skip_blanks();
  if (at_ < line_.size() && line_[at_] == '#') at_ = std::min(line_.find('\n', at_), line_.size());
  if (at_ >= line_.size()) return std::nullopt;
  const size_t begin = at_;
  const ShellToken::Kind kind = take();
  const ShellToken token{kind, begin, line_.substr(begin, at_ - begin)};
  if (token.text == "\n") skip_here_documents();
  return token;
}

ShellToken::Kind ShellLexer::take() {
  const size_t arrow = line_.find_first_not_of("0123456789", at_);
  if (arrow != no_place && (line_[arrow] == '<' || line_[arrow] == '>')) {
    at_ = arrow;
    const std::string_view sign = take_one_of({"<<<", "<<-", "<<", ">>", "<&", ">&", "<>", ">|", "<", ">"});
    skip_blanks();
    const std::string_view file = take_word();
    if (sign == "<<" || sign == "<<-") here_documents_.emplace_back(without_quotes(file), sign == "<<-");
    return ShellToken::Kind::redirection;
  }
  if (!take_one_of({"&&", "||", "|&", ";;", "|", "&", ";", "(", ")", "\n"}).empty())
    return ShellToken::Kind::sign;
  take_word();
  return ShellToken::Kind::word;
}

std::string_view ShellLexer::take_one_of(std::initializer_list<std::string_view> signs) {
  for (const std::string_view sign : signs) {
    if (!line_.substr(at_).starts_with(sign)) continue;
    at_ += sign.size();
    return sign;
  }
  return {};
}

std::string_view ShellLexer::take_word() {
  const size_t begin = at_;
  while (at_ < line_.size() && std::string_view(" \t\n|&;()<>").find(line_[at_]) == no_place)
    at_ = end_of_piece(line_, at_);
  return line_.substr(begin, at_ - begin);
}

void ShellLexer::skip_blanks() {
  while (at_ < line_.size() && !take_one_of({" ", "\t", "\\\n"}).empty()) {
  }
}

void ShellLexer::skip_here_documents() {
  for (const auto& [last_row, strips_tabs] : std::exchange(here_documents_, {})) {
    while (at_ < line_.size()) {
      std::string_view row = line_.substr(at_, line_.find('\n', at_) - at_);
      at_ += row.size() + 1;
      while (strips_tabs && row.starts_with('\t')) row.remove_prefix(1);
      if (row == last_row) break;
      here_rows_.push_back(row);
    }
  }
}

}  // namespace perfcast::collector
