// A taint analysis that ignores the order of assignments. A command that may read results is a source, and
// variables carry sources on to the conditions and words of work.
#include "collector/command/script_plan.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <map>
#include <ranges>
#include <span>
#include <utility>

#include "base/text.h"
#include "collector/command/naming.h"
#include "collector/command/shell_lexer.h"
#include "collector/command/taint.h"
#include "instrument/trace/utilities.h"

namespace perfcast::collector {
namespace {

using trace::is_listed;

constexpr size_t deepest_nesting = 50;
constexpr const char* name_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

bool is_built_in(std::string_view name) {
  return is_listed(
      name,
      " : . [[ (( alias break builtin cd command conda continue declare exit export getopts hash let "
      "local mapfile ml module popd pushd pwd read readarray readonly return set shift shopt source "
      "spack trap type typeset ulimit umask unset wait } ");
}

// What it says follows from its words alone.
bool only_computes(std::string_view name) {
  return is_listed(
      name,
      " : [ [[ (( basename bc cd command dirname echo expr false getopts hostname id let mkdir mktemp "
      "nproc printf pwd readlink realpath scontrol seq test true type uname which whoami ");
}

struct TaintUse {
  size_t begin = 0;
  Taint taint;
  bool is_loop = false;
};

struct Compound {
  std::string_view closer;
  size_t begin = 0;
  size_t first_work = 0;
  size_t first_source = 0;
  bool repeats = false;
  std::string function;
  bool is_in_condition = false;
  bool is_in_pattern = false;
  Taint condition;
  Taint chain;  // of what && and || have joined so far
  std::vector<TaintUse> exits;

  bool is_loop() const { return closer == "done"; }
};

class PlanReader {
 public:
  explicit PlanReader(std::string_view text) : text_(text) {}

  ScriptPlan run() && {
    read(text_);
    for (const auto& [use, work] : early_exits_) {
      if (work < plan_.work.size()) uses_.push_back(use);
    }
    const std::array behind{graph_.work_behind(TaintKind::results), graph_.work_behind(TaintKind::presence),
                            graph_.work_behind(TaintKind::condition)};
    std::vector<size_t> line_ends;
    for (size_t at = 0; at < text_.size(); ++at) {
      if (text_[at] == '\n') line_ends.push_back(at);
    }
    for (const auto& [begin, taint, is_loop] : uses_) {
      const auto line =
          static_cast<size_t>(std::ranges::lower_bound(line_ends, begin) - line_ends.begin()) + 1;
      for (const TaintKind input : is_loop ? std::vector{TaintKind::condition}
                                           : std::vector{TaintKind::results, TaintKind::presence}) {
        const std::map<std::string, size_t>& known = behind[static_cast<size_t>(input)];
        std::optional<size_t> follows;
        for (const std::string& name : taint) {
          if (known.contains(name)) follows = std::max(follows.value_or(0), known.at(name));
        }
        if (follows)
          plan_.decisions.push_back(
              {line, std::min(*follows, plan_.work.size()), is_loop, input == TaintKind::presence});
      }
    }
    std::ranges::stable_sort(plan_.decisions, {}, &Decision::follows);
    return std::move(plan_);
  }

 private:
  std::string source(TaintKind kind) { return graph_.add_source(kind, plan_.work.size()); }

  size_t place_of(std::string_view part) const { return static_cast<size_t>(part.data() - text_.data()); }

  // `is_arithmetic` where a bare name is a variable.
  Taint taint_of(std::string_view word, bool is_arithmetic = false) {
    Taint taint;
    is_arithmetic |= word.find("$((") != std::string_view::npos;
    for (size_t at = 0; at < word.size(); ++at) {
      const std::string_view rest = word.substr(at);
      const bool is_substitution =
          rest.starts_with('`') || (rest.starts_with("$(") && !rest.starts_with("$(("));
      const size_t end = is_substitution ? end_of_piece(word, at) : std::string_view::npos;
      if (end != std::string_view::npos) {
        const size_t opening = rest.starts_with('`') ? 1 : 2;
        join(taint, read(word.substr(at + opening, end - at - opening - 1)));
        at = end - 1;
      } else if (rest.starts_with("$?")) {
        join(taint, status_);
      } else if (std::isalpha(static_cast<unsigned char>(rest.front())) || rest.front() == '_') {
        const std::string name(rest.substr(0, rest.find_first_not_of(name_letters)));
        const std::string_view before = word.substr(0, at);
        if (is_arithmetic || before.ends_with('$') || before.ends_with("${") || before.ends_with("${#"))
          taint.insert(is_listed(name, " SECONDS EPOCHSECONDS RANDOM ") ? source(TaintKind::condition)
                                                                        : name);
        at += name.size() - 1;
      }
    }
    return taint;
  }

  // Returns what its output depends on.
  Taint read(std::string_view text) {
    Taint output;
    if (depth_ == deepest_nesting) return output;
    ++depth_;
    const size_t outer = compounds_.size();
    compounds_.push_back({});
    std::vector<ShellToken> command;
    ShellLexer lexer(text);
    for (bool is_over = false; !is_over;) {
      const std::optional<ShellToken> token = lexer.next();
      is_over = !token;
      if (token && (token->kind != ShellToken::Kind::sign || is_within_brackets(command, token->text))) {
        if (token->text == "{" && take_definition(command)) command.clear();
        if (!command.empty() || !take_keyword(token->text, outer)) command.push_back(*token);
        continue;
      }
      const std::string_view sign = token ? token->text : ";";
      for (const std::string_view row : lexer.here_rows()) {
        if (!command.empty()) command.push_back({ShellToken::Kind::here_row, 0, row});
      }
      const bool is_pattern = compounds_.back().is_in_pattern;
      if (compounds_.back().closer == "esac" && (sign == ")" || sign == ";;"))
        compounds_.back().is_in_pattern = sign == ";;";
      if (!command.empty() && !is_pattern) join(output, take_command(command, sign));
      if (!command.empty() || sign != "\n") take_sign(sign, outer);
      command.clear();
    }
    while (compounds_.size() > outer) close();
    --depth_;
    return output;
  }

  // As in `for ((i = 0; i < n; i++))`, `[[ a && b ]]`, `sizes=(1 2)` and `name()`.
  bool is_within_brackets(const std::vector<ShellToken>& command, std::string_view sign) const {
    const auto count = [&](std::string_view text) {
      return std::ranges::count(command, text, &ShellToken::text);
    };
    if (sign == "(") return !command.empty() || text_.substr(place_of(sign)).starts_with("((");
    return command.size() < most_words && (count("(") > count(")") || count("[[") > count("]]"));
  }

  bool take_definition(const std::vector<ShellToken>& command) {
    const bool is_named = command.size() > 1 && command[0].text == "function";
    if (!is_named && (command.size() != 3 || command[1].text != "(" || command[2].text != ")")) return false;
    defined_ = command[is_named ? 1 : 0].text;
    return true;
  }

  bool take_keyword(std::string_view word, size_t outer) {
    Compound& inner = compounds_.back();
    if (word == inner.closer && compounds_.size() > outer + 1) {
      close();
    } else if (is_listed(word, " if while until { ")) {
      open(word, word == "if" ? "fi" : word == "{" ? "}" : "done").is_in_condition = word != "{";
    } else if (is_listed(word, " then do else elif ")) {
      inner.is_in_condition = word == "elif";
    } else {
      return word == "!";
    }
    return true;
  }

  void take_sign(std::string_view sign, size_t outer) {
    plan_.has_loose_background |= std::exchange(is_after_work_group_, false) && sign == "&";
    if (sign == "(") {
      open(sign, ")");
    } else if (sign == ")" && compounds_.back().closer == ")" && compounds_.size() > outer + 1) {
      close();
    } else if (!is_listed(sign, " && || | |& ")) {
      compounds_.back().chain.clear();
    }
    is_piped_ = sign == "|" || sign == "|&";
    if (!is_piped_) piped_work_ = false;
  }

  Compound& open(std::string_view keyword, std::string_view closer) {
    const bool repeats = !defined_.empty() || compounds_.back().repeats || closer == "done";
    return compounds_.emplace_back(Compound{closer, place_of(keyword), plan_.work.size(), graph_.sources(),
                                            repeats, std::exchange(defined_, "")});
  }

  void close() {
    const Compound ended = std::move(compounds_.back());
    compounds_.pop_back();
    const bool has_work = plan_.work.size() > ended.first_work;
    if (!ended.function.empty()) graph_.assign(ended.function + "()", status_);
    is_after_work_group_ = has_work;
    // What a loop reads, all of its work may have written, and a function may be called at any time.
    if (ended.is_loop() || !ended.function.empty())
      graph_.let_follow(ended.first_source, ended.is_loop() ? plan_.work.size() : SIZE_MAX);
    if (!ended.is_loop() || !has_work) return;
    // What a turn leaves, the next one inherits.
    uses_.push_back({ended.begin, inherited_});
    uses_.push_back({ended.begin, ended.condition, true});
    uses_.insert(uses_.end(), ended.exits.begin(), ended.exits.end());
  }

  // Of the conditions under which the present command runs, within its loop.
  Taint guards() const {
    Taint taint;
    for (const Compound& around : compounds_ | std::views::reverse | std::views::take(deepest_nesting)) {
      join(taint, around.chain);
      if (around.is_loop()) break;
      join(taint, around.condition);
    }
    return taint;
  }

  void take_heading(const std::vector<ShellToken>& command, std::string_view keyword) {
    Taint taint = taint_of_list(command, command.size() > 1 && command[1].text == "(");
    if (keyword == "for" && command.size() > 1) graph_.assign(std::string(command[1].text), taint);
    Compound& opened = open(keyword, keyword == "for" ? "done" : "esac");
    opened.condition = std::move(taint);
    opened.is_in_pattern = keyword == "case" && command.back().text == "in";
  }

  void note_order(bool is_in_background) {
    if (beside_background_ && (*beside_background_ > 0 || (!is_in_background && compounds_.back().repeats)))
      plan_.has_loose_background = true;
    if (beside_background_ || is_in_background)
      beside_background_ = beside_background_.value_or(0) + !is_in_background;
  }

  void take_exit(std::string_view name, bool is_failure) {
    if (name == "return") {
      for (const Compound& around : compounds_ | std::views::reverse | std::views::take(deepest_nesting))
        if (!around.function.empty()) graph_.assign(around.function + "()", guards());
    }
    if (is_failure) return;
    const auto loop = std::ranges::find_if(compounds_.rbegin(), compounds_.rend(), &Compound::is_loop);
    if (loop != compounds_.rend() && name != "continue") {
      loop->exits.push_back({loop->begin, guards(), true});
    } else {
      early_exits_.emplace_back(TaintUse{place_of(name), guards()}, plan_.work.size());
    }
  }

  void take_work(const std::vector<std::string>& words, std::string_view name, Taint taint) {
    join(taint, guards());
    join(taint, inherited_);
    if (std::exchange(piped_work_, true)) taint.insert(source(TaintKind::results));
    uses_.push_back({place_of(name), std::move(taint)});
    const std::string app = default_app(words);
    const auto is_open = [](const std::string& word) {
      return word.find_first_of("$`") != std::string::npos;
    };
    // A launcher's options may stand in a variable, too.
    const auto program = std::ranges::find_if(words, [&](const std::string& word) {
      return std::filesystem::path(word).stem() == std::filesystem::path(app).stem();
    });
    const bool is_chosen =
        program == words.end() || is_open(app) || std::any_of(words.begin(), program, is_open);
    plan_.work.push_back({is_chosen ? "" : app, compounds_.back().repeats});
  }

  // Returns what its status and its output depend on.
  Taint take_command(const std::vector<ShellToken>& command, std::string_view sign) {
    const std::string_view first = command.front().text;
    if (first == "for" || first == "case") {
      take_heading(command, first);
      return {};
    }
    if (take_definition(command)) return {};
    const bool is_arithmetic = first == "(" || first == "let";
    std::vector<std::string> words;
    std::string_view name;
    Taint taint;
    for (const ShellToken& token : command) {
      const Taint own = taint_of(token.text, is_arithmetic);
      const bool declares = !words.empty() && is_listed(words.front(), " export local declare readonly let ");
      const std::string variable(token.text.substr(0, token.text.find('=')));
      if (declares && words.front() == "export") graph_.bundle(inherited_, {variable});
      if (token.kind == ShellToken::Kind::word && is_assignment(token.text) && (words.empty() || declares)) {
        graph_.assign(variable, own);
        graph_.assign(variable, guards());
        if (&token != &command.back() && (&token)[1].text == "(")
          return take_array(variable, {&token + 1, command.data() + command.size()});
      } else if (token.kind <= ShellToken::Kind::sign && (!words.empty() || token.text != "exec")) {
        if (words.empty()) name = token.text;
        words.push_back(without_quotes(token.text));
      }
      if (token.kind != ShellToken::Kind::redirection || token.text.starts_with('<')) join(taint, own);
    }
    const auto redirects = [&](std::string_view sign, std::string_view but) {
      return !is_arithmetic && first != "[[" && std::ranges::any_of(command, [&](const ShellToken& token) {
        return token.kind == ShellToken::Kind::redirection && token.text.starts_with(sign) &&
               token.text.substr(1).find_first_of(but) != 0 && !token.text.ends_with("/dev/null");
      });
    };
    // A file that is made from results may be a later step's input. One that is added to is taken for a log.
    if (redirects(">", ">&") || std::ranges::count(words, "-i") > 0) graph_.bundle(inherited_, taint);
    if (!words.empty()) take_words(words, is_arithmetic ? "((" : name, sign, taint);
    if (redirects("<", "<")) taint.insert(source(TaintKind::results));
    Compound& inner = compounds_.back();
    graph_.bundle(inner.chain, taint);
    if (inner.is_in_condition) graph_.bundle(inner.condition, taint);
    if (!words.empty()) status_ = inner.chain;
    return taint;
  }

  Taint take_array(const std::string& variable, std::span<const ShellToken> elements) {
    const Taint taint = taint_of_list(elements, false);
    graph_.assign(variable, taint);
    return {};
  }

  Taint taint_of_list(std::span<const ShellToken> list, bool is_arithmetic) {
    Taint taint;
    for (const ShellToken& token : list) {
      join(taint, taint_of(token.text, is_arithmetic));
      const bool is_glob = !is_arithmetic && token.text.find('*') != std::string_view::npos &&
                           token.text.find("[*]") == std::string_view::npos &&
                           token.text.find("$(") == std::string_view::npos;
      if (is_glob) taint.insert(source(TaintKind::results));
    }
    return taint;
  }

  void take_words(const std::vector<std::string>& words, std::string_view name, std::string_view sign,
                  Taint& taint) {
    const std::string program =
        name == "((" ? "((" : std::filesystem::path(words.front()).filename().string();
    if (is_listed(program, " break continue exit return "))
      return take_exit(name, program == "exit" && words.size() > 1 && words[1] != "0");
    if (program == "wait" && (words.size() == 1 || words[1].find('@') != std::string::npos))
      beside_background_.reset();
    if (is_listed(program, " read mapfile readarray ")) {
      // A loop's input is there before it.
      const Compound& inner = compounds_.back();
      taint.insert(source(TaintKind::results));
      if (inner.is_in_condition && inner.is_loop()) compounds_.back().first_source = graph_.sources();
      for (const std::string& word : words) graph_.assign(word, taint);
    } else if (is_listed(program, " [ [[ test ")) {
      const auto tests_file = [](const std::string& word) {
        return is_listed(word, " -e -f -s -d -r -nt -ot ");
      };
      if (std::ranges::any_of(words, tests_file)) taint.insert(source(TaintKind::presence));
    } else if (is_listed(program, " source . ") && !plan_.work.empty()) {
      // Ahead of all work, it only sets the environment.
      plan_.work.push_back({"source", compounds_.back().repeats});
    } else if (!is_built_in(program) && !trace::is_utility(program)) {
      take_work(words, name, taint);
      const Compound& inner = compounds_.back();
      // A bare name that is tested may be a function from another file.
      const bool answers =
          depth_ > 1 || (inner.is_in_condition && program == words.front() && words.size() <= 2);
      // A step that fails is noticed as such.
      if (sign != "||") taint.insert(source(answers ? TaintKind::results : TaintKind::condition));
      taint.insert(program + "()");
      note_order(sign == "&");
    } else if (is_piped_ && piped_work_ && trace::is_predicate(program)) {
      taint.insert(source(TaintKind::results));
    } else if (!only_computes(program) && !is_built_in(program) && !is_piped_) {
      const bool reads = is_listed(
          program, " awk cat cmp cut diff egrep fgrep find grep head ls rg sed sort stat tail wc zgrep ");
      taint.insert(source(reads ? TaintKind::results : TaintKind::condition));
    }
  }

  static constexpr size_t most_words = 1000;

  std::string_view text_;
  ScriptPlan plan_;
  std::vector<Compound> compounds_;
  TaintGraph graph_;
  std::vector<TaintUse> uses_;
  std::vector<std::pair<TaintUse, size_t>> early_exits_;  // with the work ahead of each
  Taint status_;                                          // of the last command
  std::string defined_;                                   // the function whose body comes next
  Taint inherited_;  // by all later work, through its environment or a file
  size_t depth_ = 0;
  bool is_piped_ = false;
  bool piped_work_ = false;
  bool is_after_work_group_ = false;
  std::optional<size_t> beside_background_;  // the work in the foreground since some went to the background
};

}  // namespace

ScriptPlan plan_of_script(std::string_view text) {
  ScriptPlan plan = PlanReader(text).run();
  for (std::string line : base::split(base::in_lower_case(text), '\n')) {
    line.erase(0, std::min(line.find("echo"), line.find("printf")));
    std::ranges::replace_if(line, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
    for (std::string& word : base::split(line, ' ')) plan.echoed_words.insert(std::move(word));
  }
  return plan;
}

}  // namespace perfcast::collector
