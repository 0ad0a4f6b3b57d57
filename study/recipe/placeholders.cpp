#include "study/recipe/placeholders.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/input.h"
#include "base/text.h"

namespace perfcast::study {
namespace {

enum class Quoting { bare, single_quotes, double_quotes, comment, unprotected };

// The shell's quoting at each byte of the line.
std::vector<Quoting> contexts_in(std::string_view line) {
  struct Level {
    Quoting context;
    char closer;
  };
  std::vector<Level> levels = {{Quoting::bare, '\0'}};
  std::vector<Quoting> contexts;
  bool has_here_document = false;
  for (size_t i = 0; i < line.size(); ++i) {
    const auto [context, closer] = levels.back();
    const char letter = line[i];
    const std::string_view rest = line.substr(i);
    const bool inside_unprotected =
        context != Quoting::comment && std::ranges::count(levels, Quoting::unprotected, &Level::context) > 0;
    contexts.resize(i + 1, inside_unprotected ? Quoting::unprotected : context);
    if (letter == closer && levels.size() > 1) {
      levels.pop_back();
      if (letter == '\n' && has_here_document) break;
      continue;
    }
    if (context == Quoting::single_quotes || context == Quoting::comment) continue;
    if (letter == '\\') {
      ++i;
    } else if (letter == '`' || rest.starts_with("${") || rest.starts_with("$((")) {
      levels.push_back({Quoting::unprotected, letter == '`' ? '`' : rest[1] == '{' ? '}' : ')'});
      i += letter == '$';
    } else if (rest.starts_with("$(") || (letter == '(' && context != Quoting::double_quotes)) {
      levels.push_back({Quoting::bare, ')'});
      i += letter == '$';
    } else if (context == Quoting::double_quotes) {
      continue;
    } else if (letter == '\'' || letter == '"') {
      levels.push_back({letter == '"' ? Quoting::double_quotes : Quoting::single_quotes, letter});
    } else if (letter == '#' && (i == 0 || std::isspace(static_cast<unsigned char>(line[i - 1])))) {
      levels.push_back({Quoting::comment, '\n'});
    } else if (rest.starts_with("<<") && !inside_unprotected) {
      has_here_document = true;
    } else if (letter == '\n' && has_here_document) {
      break;
    }
  }
  contexts.resize(line.size(), Quoting::unprotected);
  return contexts;
}

template <typename Spell>
std::string fill(std::string_view line, const base::Params& values, Spell spell) {
  std::string filled;
  size_t done = 0;
  for (const Placeholder& placeholder : placeholders_in(line)) {
    const auto value = values.find(placeholder.name);
    if (value == values.end()) continue;
    filled += line.substr(done, placeholder.offset - done);
    filled += spell(placeholder, value->second);
    done = placeholder.offset + placeholder.name.size() + 2;
  }
  return filled += line.substr(done);
}

}  // namespace

std::vector<Placeholder> placeholders_in(std::string_view line) {
  const std::vector<Quoting> contexts = contexts_in(line);
  std::vector<Placeholder> found;
  for (size_t open = line.find('{'); open != std::string_view::npos; open = line.find('{', open + 1)) {
    const size_t close = line.find_first_of("{}\n", open + 1);
    if (close == std::string_view::npos || line[close] != '}' || close == open + 1) continue;
    if (open > 0 && (line[open - 1] == '$' || line[open - 1] == '\\')) continue;
    found.push_back(
        {std::string(line.substr(open + 1, close - open - 1)), open, contexts[open] != Quoting::bare});
  }
  return found;
}

bool mentions(std::string_view line, const std::string& name) {
  return std::ranges::count(placeholders_in(line), name, &Placeholder::name) > 0;
}

std::string fill_line(std::string_view line, const base::Params& values) {
  const std::vector<Quoting> contexts = contexts_in(line);
  return fill(line, values, [&](const Placeholder& placeholder, const std::string& value) -> std::string {
    const Quoting context = contexts[placeholder.offset];
    // Straight after $NAME, a bare value would become part of the variable's name.
    const size_t word =
        line.substr(0, placeholder.offset)
            .find_last_not_of("_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    const bool follows_variable = word != std::string_view::npos && line[word] == '$' &&
                                  (context == Quoting::bare || context == Quoting::double_quotes);
    std::string quoted = base::shell_word(value);
    if (quoted == value) return follows_variable ? "\"\"" + value : value;
    switch (context) {
      case Quoting::bare:
        return quoted;
      case Quoting::single_quotes:
        return "'" + quoted + "'";
      case Quoting::double_quotes:
        return '"' + quoted + '"';
      case Quoting::comment:
        return "";
      default:
        throw base::BadInput(fmt::format("{{{}}} may be {}, which cannot be quoted in backticks, ${{...}}, "
                                         "$((...)) or a here-document",
                                         placeholder.name, base::excerpt(value)),
                             "pass it through a variable in [env]");
    }
  });
}

std::string fill_text(std::string_view text, const base::Params& values) {
  return fill(text, values, [](const Placeholder&, const std::string& value) { return value; });
}

}  // namespace perfcast::study
