#include "collector/command/shell_line.h"

#include <optional>
#include <utility>

#include "base/words.h"

namespace perfcast::collector {
namespace {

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

}  // namespace perfcast::collector
