#include "collector/command/shell_line.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <utility>

#include "base/words.h"

namespace perfcast::collector {
namespace {

constexpr size_t no_place = std::string_view::npos;

// The end of the letter, escape, quotation or substitution that starts there; no_place if it has none.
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

struct ShellToken {
  enum class Kind { word, redirection, sign };  // A redirection includes its file.
  Kind kind;
  size_t begin;
  std::string_view text;
};

class ShellLexer {
 public:
  explicit ShellLexer(std::string_view line) : line_(line) {}

  std::optional<ShellToken> next() {
    skip_blanks();
    if (at_ < line_.size() && line_[at_] == '#') at_ = std::min(line_.find('\n', at_), line_.size());
    if (at_ >= line_.size()) return std::nullopt;
    const size_t begin = at_;
    const ShellToken::Kind kind = take();
    const ShellToken token{kind, begin, line_.substr(begin, at_ - begin)};
    if (token.text == "\n") skip_here_documents();
    return token;
  }

  bool is_whole() const { return at_ != no_place; }

 private:
  ShellToken::Kind take() {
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

  std::string_view take_one_of(std::initializer_list<std::string_view> signs) {
    for (const std::string_view sign : signs) {
      if (!line_.substr(at_).starts_with(sign)) continue;
      at_ += sign.size();
      return sign;
    }
    return {};
  }

  std::string_view take_word() {
    const size_t begin = at_;
    while (at_ < line_.size() && std::string_view(" \t\n|&;()<>").find(line_[at_]) == no_place)
      at_ = end_of_piece(line_, at_);
    return line_.substr(begin, at_ - begin);
  }

  void skip_blanks() {
    while (at_ < line_.size() && !take_one_of({" ", "\t", "\\\n"}).empty()) {
    }
  }

  void skip_here_documents() {
    for (const auto& [last_row, strips_tabs] : std::exchange(here_documents_, {})) {
      while (at_ < line_.size()) {
        std::string_view row = line_.substr(at_, line_.find('\n', at_) - at_);
        at_ += row.size() + 1;
        while (strips_tabs && row.starts_with('\t')) row.remove_prefix(1);
        if (row == last_row) break;
      }
    }
  }

  std::string_view line_;
  size_t at_ = 0;  // no_place after a quotation without an end
  std::vector<std::pair<std::string, bool>> here_documents_;
};

class ShellParser {
 public:
  std::vector<Pipeline> run(std::string_view line) {
    ShellLexer lexer(line);
    while (const std::optional<ShellToken> token = is_sound_ ? lexer.next() : std::nullopt) take(*token);
    end_pipeline();
    return is_sound_ && lexer.is_whole() && lists_.size() == 1 ? found_ : std::vector<Pipeline>();
  }

 private:
  // What a list holds before its commands: `for x in a b`, or `case x in` and each of its patterns.
  enum class Heading { none, of_loop, of_case };

  // The line itself, or the inside of a compound command.
  struct List {
    std::string_view closer;
    bool is_condition = false;
    Heading heading = Heading::none;
    Pipeline pipeline;
    bool wants_command = true;
  };

  void take(const ShellToken& token) {
    List& list = lists_.back();
    const bool is_sign = token.kind == ShellToken::Kind::sign;
    const bool may_be_reserved = is_sign || list.wants_command || is_after_compound_;
    is_after_compound_ = false;
    if (list.heading != Heading::none && !(list.heading == Heading::of_case && token.text == "esac")) {
      if (token.text == (list.heading == Heading::of_loop ? "do" : ")")) list.heading = Heading::none;
    } else if (may_be_reserved && token.text == list.closer) {
      close_compound(token);
    } else if (may_be_reserved &&
               base::is_among(token.text, {"(", "{", "if", "while", "until", "for", "case"})) {
      open_compound(token);
    } else if (is_sign) {
      take_sign(token.text);
    } else if (may_be_reserved && base::is_among(token.text, {"then", "do", "else", "elif"})) {
      end_pipeline();
      list.is_condition = token.text == "elif";
    } else if (list.wants_command && token.text == "!") {
      list.pipeline.is_condition = true;
    } else {
      std::vector<std::string>& words = extend_command(token).words;
      if (token.kind == ShellToken::Kind::word && !(words.empty() && is_assignment(token.text)))
        words.push_back(without_quotes(token.text));
    }
  }

  void take_sign(std::string_view sign) {
    List& list = lists_.back();
    if (sign == "|") {
      is_sound_ = !std::exchange(list.wants_command, true);
    } else if (sign == ")" || sign == "|&") {
      is_sound_ = false;
    } else if (sign != "\n" || !list.wants_command) {
      end_pipeline();
      if (sign == ";;") list.heading = Heading::of_case;
    }
  }

  ShellCommand& extend_command(const ShellToken& token) {
    List& list = lists_.back();
    if (std::exchange(list.wants_command, false)) list.pipeline.commands.push_back({.begin = token.begin});
    list.pipeline.commands.back().end = token.begin + token.text.size();
    return list.pipeline.commands.back();
  }

  // The brackets of a function's definition pass for one too.
  void open_compound(const ShellToken& token) {
    extend_command(token).words.clear();
    const std::string_view word = token.text;
    lists_.push_back({.closer = word == "("      ? ")"
                                : word == "{"    ? "}"
                                : word == "if"   ? "fi"
                                : word == "case" ? "esac"
                                                 : "done",
                      .is_condition = base::is_among(word, {"if", "while", "until"}),
                      .heading = word == "for"    ? Heading::of_loop
                                 : word == "case" ? Heading::of_case
                                                  : Heading::none});
  }

  void close_compound(const ShellToken& token) {
    end_pipeline();
    lists_.pop_back();
    extend_command(token);
    is_after_compound_ = true;
  }

  void end_pipeline() {
    List& list = lists_.back();
    if (list.pipeline.commands.empty()) return;
    is_sound_ = is_sound_ && !std::exchange(list.wants_command, true);
    list.pipeline.is_condition |= list.is_condition;
    found_.push_back(std::exchange(list.pipeline, {}));
  }

  std::vector<List> lists_ = std::vector<List>(1);
  std::vector<Pipeline> found_;
  bool is_after_compound_ = false;
  bool is_sound_ = true;
};

}  // namespace

std::vector<Pipeline> pipelines_in(std::string_view line) { return ShellParser().run(line); }

bool is_assignment(std::string_view word) {
  const std::string_view name = word.substr(0, word.find('='));
  return !name.empty() && name.size() < word.size() &&
         std::ranges::all_of(
             name, [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; });
}

}  // namespace perfcast::collector
