#include "collector/command/secret_patterns.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <string>

namespace perfcast::collector {
namespace {

using std::string_view;
using namespace std::string_view_literals;

// As their issuers document them.
constexpr string_view token_prefixes =
    R"(hf_|api_org_|gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|[sr]k_test_|xox[abeprs]-|AKIA|ASIA|AIza|)"
    R"(ya29\.|pypi-|npm_|dapi|nvapi-|gsk_|r8_|wandb_v1_|dckr_pat_|hvs\.|eyJ)";
// Bytes that end a value which has no quotes.
constexpr string_view value_ends = "\0 \t\r\n'\"`;&|<>)"sv;
// A single quote inside single quotes.
constexpr string_view nested_quote = "'\\''";

// Commands need not be UTF-8.
RE2::Options bytewise() { return RE2::Latin1; }

// Calls `take` with the groups of each match.
template <typename Take>
void for_each_match(string_view text, const RE2& pattern, Take take) {
  std::array<re2::StringPiece, 3> found;
  const auto view = [&](size_t i) { return string_view(found[i].data(), found[i].size()); };
  for (size_t at = 0; at < text.size() &&
                      pattern.Match(text, at, text.size(), RE2::UNANCHORED, found.data(), found.size());) {
    take(view(1), view(2));
    at = found[0].data() + found[0].size() - text.data();
  }
}

// Made by a machine, where a name is made of words.
bool looks_random(string_view value) {
  static const RE2 form(R"([A-Za-z0-9][\w+=-]{15,})", bytewise());
  static const RE2 mixed(R"(\d[A-Za-z]+\d|[a-z][A-Z]+[a-z]+[A-Z]|[A-Za-z0-9]{16})", bytewise());
  return RE2::FullMatch(value, form) && RE2::PartialMatch(value, mixed) &&
         !std::ranges::all_of(value, ::isdigit);
}

// "hf_api_key" from --hfAPIKey, HF_API_KEY_2 or hf.api-key.
std::string in_snake_case(string_view name) {
  std::string words;
  for (size_t i = 0; i < name.size(); ++i) {
    const auto letter = static_cast<unsigned char>(name[i]);
    if (i > 0 && std::isupper(letter) && std::islower(static_cast<unsigned char>(name[i - 1]))) words += '_';
    words += std::isalnum(letter) ? static_cast<char>(std::tolower(letter)) : '_';
  }
  words.erase(words.find_last_not_of("_0123456789") + 1);
  return words.erase(0, words.find_first_not_of('_'));
}

// What a name says of its value.
enum class Secrecy { none, if_random, if_login, unless_count, always };

Secrecy secrecy_of(string_view name, bool in_query) {
  static const RE2 harmless(
      "(.*_)?(no|ask|prompt|skip)_.*|(old)?pwd|(.*_)?(max|min|num|n|per|eos|bos|eot|pad|unk|sep|cls|mask|"
      "start|end|stop|first|last|next|special|image|placeholder|initializer|class)_token",
      bytewise());
  static const RE2 password(
      ".*(password|passwd|passphrase|secret|secret_key_base)|.*_pwd|"
      ".*(db|sql|pg|user|admin|root|smtp|mail|ftp|ssh|redis|proxy|http|store|key|auth|login)_?(pass|pw)",
      bytewise());
  static const RE2 token(
      ".*token|.*(api|access|secret|private|auth|licen[sc]e|account|master|encryption|signing|"
      "subscription)_?key|.*_pat",
      bytewise());
  static const RE2 doubtful("(.*_)?(key|auth|credentials?|tokens|pass|pat|bearer|cookie|jwt)|.*secret.*",
                            bytewise());
  static const RE2 signature("(.*_)?(key|sig|signature|auth|pass|pw|pwd|credential|jwt)", bytewise());
  const std::string words = in_snake_case(name);
  // As in DB_PASSWORD_PROD, unless what follows makes it something else.
  static const RE2 qualified("(.*_)?(passwords|(password|passwd|secret|token|api_?key)_.*)", bytewise());
  static const RE2 of_other_kind(
      ".*_(file|path|dir|stdin|env|var|name|ids?|type|len|length|limit|size|count|budget|url|level|policy)",
      bytewise());
  if (name == "Pwd" || (in_query && RE2::FullMatch(words, signature))) return Secrecy::always;
  if (name == "--pwd") return Secrecy::if_login;  // Apptainer's is a folder.
  if (RE2::FullMatch(words, harmless)) return Secrecy::none;
  if (RE2::FullMatch(words, password)) return Secrecy::always;
  if (RE2::FullMatch(words, token)) return Secrecy::unless_count;
  if (RE2::FullMatch(words, qualified) && !RE2::FullMatch(words, of_other_kind))
    return words.find("passw") != std::string::npos ? Secrecy::unless_count : Secrecy::if_login;
  if (words == "pass" || words == "pw" || words == "auth" || words.starts_with("credential"))
    return Secrecy::if_login;
  return RE2::FullMatch(words, doubtful) ? Secrecy::if_random : Secrecy::none;
}

bool is_secret(string_view value, Secrecy secrecy = Secrecy::always) {
  static const RE2 no_secret(
      R"((?s)|\*\*\*\d*|\$\{?[A-Za-z_][A-Za-z_]*\d?\}?|\$\{?[A-Z_][A-Z\d_]*(:?[-?]\}|\})?|\$\d|\$\(.*|`.*|)"
      R"(\{\w+\}|(?i:true|false|none|null))",
      bytewise());
  static const RE2 count(R"([-+]?\d{1,12}(\.\d+)?|[\d.]+[eE]\+?\d\d?|\d+[kKmMgGbB]|(?i:yes|no|on|off|auto))",
                         bytewise());
  if (secrecy == Secrecy::none || RE2::FullMatch(value, no_secret)) return false;
  // USER:PASSWORD, or more than a word, a number or a path: a "pass" may also be "forward" or 2.
  static const RE2 login(R"([^\s:/]+:[^/].*|[^./]*([A-Za-z]{3}\d|\d[A-Za-z]{3}|[!@#%^&*?]).*)", bytewise());
  if (secrecy == Secrecy::if_login)
    return looks_random(value) || (value.size() >= 6 && RE2::FullMatch(value, login));
  if (secrecy == Secrecy::if_random) return looks_random(value);
  return secrecy == Secrecy::always || !RE2::FullMatch(value, count);
}

// Up to the closing quote, or the end of the command's word.
string_view until_quote(string_view rest, string_view quote) {
  size_t end = 0;
  while (end < rest.size() && rest[end] != '\0') {
    const string_view next = rest.substr(end);
    const size_t escaped = quote == "'" && next.starts_with(nested_quote) ? nested_quote.size()
                           : quote == "\"" && next.starts_with('\\')      ? 2
                                                                          : 0;
    if (escaped == 0 && next.starts_with(quote)) break;
    end += std::max<size_t>(escaped, 1);
  }
  return rest.substr(0, end);
}

// The value with which `rest` starts, without its quotes.
string_view shell_value(string_view rest) {
  for (const string_view quote : {nested_quote, "\\\""sv, "'"sv, "\""sv}) {
    if (rest.starts_with(quote)) return until_quote(rest.substr(quote.size()), quote);
  }
  size_t end = 0;
  while (end < rest.size() && value_ends.find(rest[end]) == string_view::npos)
    end += rest[end] == '\\' && end + 1 < rest.size() && std::strchr(" ;&|<>()", rest[end + 1]) ? 2 : 1;
  if (end > 0 && end < rest.size() && rest[end] == '"' && rest[end - 1] == '\\') --end;
  return rest.substr(0, end);
}

// `before` ends where NAME=VALUE starts. If that is the start of a word, the value reaches to the word's end,
// unless the word is a shell line.
string_view assigned_value(string_view before, string_view rest) {
  static const RE2 starts_line(R"((?s).*(-[a-z]*c|--wrap=?|eval)[\s\x00]*['"\x00])", bytewise());
  constexpr size_t context = 12;
  const bool starts_word = !before.empty() && "'\"\0"sv.find(before.back()) != string_view::npos;
  if (!starts_word ||
      RE2::FullMatch(before.substr(before.size() - std::min(context, before.size())), starts_line))
    return shell_value(rest);
  if (before.ends_with(nested_quote)) return until_quote(rest, nested_quote);
  const string_view whole = until_quote(rest, before.substr(before.size() - 1));
  // As in: ssh node 'TOKEN="a b" ./job'
  return whole.starts_with('"') || whole.starts_with('\'') || whole.starts_with('$') ? shell_value(rest)
                                                                                     : whole;
}

string_view after(string_view text, string_view part) {
  return text.substr(part.data() + part.size() - text.data());
}

// NAME=VALUE, --name VALUE, "name": "VALUE" and Name: VALUE.
void find_named(string_view text, std::vector<string_view>& spans) {
  static const RE2 named(R"(([\w.-]+)(=|\\?["']?:[ \t]*|[ \t]+=[ \t]*|(?:[ \t]|\\\n)+|\x00))", bytewise());
  for_each_match(text, named, [&](string_view name, string_view sign) {
    const string_view before = text.substr(0, name.data() - text.data());
    const bool is_apart = sign.find_first_of("=:") == string_view::npos;
    const bool in_query = sign == "=" && (before.ends_with('?') || before.ends_with('&'));
    if (is_apart && !name.starts_with('-') && !before.ends_with("set\0"sv) && !before.ends_with("set "))
      return;
    const Secrecy secrecy = secrecy_of(name, in_query);
    const string_view rest = after(text, sign);
    // A URL's user is no key, and "token:" may be a host or an image's name.
    if (secrecy == Secrecy::none || (sign == ":" && before.ends_with('/'))) return;
    const string_view value = sign == "\0"sv             ? until_quote(rest, sign)
                              : sign == "=" && !in_query ? assigned_value(before, rest)
                                                         : shell_value(rest);
    if (!(is_apart && value.starts_with("--")) && is_secret(value, secrecy) &&
        !(is_apart && value.starts_with('-') && value.size() <= 2))
      spans.push_back(value);
  });
}

// The first group of each is a secret.
void find_by_form(string_view text, std::vector<string_view>& spans) {
  static const std::array<RE2, 9> forms = {
      RE2(R"([\w.-]:([^\s\x00'"@]+)@(?:tcp|unix)\()", bytewise()),
      RE2(R"((?i)\b(?:password|identified by|pragma key ?=) ?'([^\x00']+)')", bytewise()),
      RE2(R"(://[^\s\x00/:@]*:([^\s\x00'"/]+)@)", bytewise()),
      RE2(R"(://[^\s\x00/:@\[]*:(\d*[^\d\s\x00/@${][^\s\x00'"@]*)@)", bytewise()),
      RE2(R"((?i)authorization\\?["']?[:=] *\\?["']?(?:(?:bearer|basic|token|digest|apikey|key) +)?)"
          R"(([^\s\x00'"\\]+))",
          bytewise()),
      RE2(R"((?i)\bcookie: *([^\x00\n'"\\]+))", bytewise()),
      RE2(R"(\bBearer +([\w.~+/=-]{8,}))", bytewise()),
      RE2(R"((?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]+))", bytewise()),
      RE2(R"((?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.+?)-----END)", bytewise())};
  for (const RE2& form : forms) {
    for_each_match(text, form, [&](string_view value, string_view) {
      if (is_secret(value)) spans.push_back(value);
    });
  }
  static const RE2 random(std::string(R"((?:^|[^A-Za-z0-9_])((?:)") + std::string(token_prefixes) +
                              R"()([\w-]{16,}(?:\.[\w-]{8,})*)))",
                          bytewise());
  static const RE2 user(R"(://([\w-]{16,})(?::[^\s\x00/@]*)?@)", bytewise());
  for_each_match(text, random, [&](string_view token, string_view body) {
    if (looks_random(body.substr(0, body.find('.')))) spans.push_back(token);
  });
  for_each_match(text, user, [&](string_view name, string_view) {
    if (looks_random(name)) spans.push_back(name);
  });
}

// Short flags mean other things to other programs. The value follows the first group.
void find_by_program(string_view text, std::vector<string_view>& spans) {
  static const RE2 flags(
      R"((\b(?:sshpass[ \x00]+-p[ \x00]*|(?:mysql\w*|mariadb)[ \x00](?:[^;&|\n]*?[ \x00])??-p|)"
      R"(login[ \x00](?:[^;&|\n]*?[ \x00])??-p[ \x00]+|redis-cli[ \x00](?:[^;&|\n]*?[ \x00])??-a[ \x00]+|)"
      R"(wandb[ \x00]+login[ \x00]+(?:--\w+[ \x00]+)*)))",
      bytewise());
  for_each_match(text, flags, [&](string_view flag, string_view) {
    const string_view rest = after(text, flag);
    const string_view value =
        flag.find('\0') != string_view::npos ? until_quote(rest, "\0"sv) : shell_value(rest);
    if (is_secret(value)) spans.push_back(value);
  });
  // As for curl; docker's --user 1000:1000 and chown's root:root have no password.
  static const RE2 login(
      R"(\b(?:curl|wget|lftp|https?)[ \x00](?:[^;&|\n]*?[ \x00])??(?:-[a-zA-Z]*u|-a|--user|--auth|--proxy-user))"
      R"([ \x00=]*['"]?[^\s\x00:'"-][^\s\x00:'"]*:([^\s\x00'";&|]+))",
      bytewise());
  for_each_match(text, login, [&](string_view password, string_view) {
    if (is_secret(password) && !password.starts_with("//")) spans.push_back(password);
  });
}

}  // namespace

bool may_hold_secret(string_view text) {
  static const RE2 hint(
      std::string(
          "(?i:token|pass|pw|secret|key|auth|credential|pat\\b|pat_|bearer|cookie|jwt|://|hooks|login|"
          "mysql|mariadb|redis|curl|wget|lftp|http|sig|@tcp|@unix|identified)|") +
          std::string(token_prefixes),
      bytewise());
  return RE2::PartialMatch(text, hint);
}

std::vector<string_view> secrets_in(string_view text) {
  if (!may_hold_secret(text)) return {};
  std::vector<string_view> spans;
  find_named(text, spans);
  find_by_form(text, spans);
  find_by_program(text, spans);
  for (string_view& span : spans) span = span.substr(0, span.find('\0'));  // None leaves its word.
  std::erase(spans, string_view());
  std::ranges::sort(spans, {}, [](string_view span) { return span.data(); });
  std::vector<string_view> apart;
  for (const string_view span : spans) {
    if (apart.empty() || span.data() > apart.back().data() + apart.back().size()) {
      apart.push_back(span);
    } else {
      string_view& last = apart.back();
      last = {last.begin(), std::max(last.end(), span.end())};
    }
  }
  return apart;
}

std::vector<string_view> secrets_in(string_view name, string_view value) {
  if (may_hold_secret(name) && is_secret(value, secrecy_of(name, false))) return {value};
  return secrets_in(value);
}

}  // namespace perfcast::collector
