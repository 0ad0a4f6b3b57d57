#include "instrument/compiler/arguments.h"

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <set>

#include "instrument/trace/module.h"

namespace perfcast::compiler {
namespace {

constexpr int deepest_response_file = 8;

// Only for looking up flags: Clang itself gets the arguments as they were.
void collect(const std::string& argument, std::set<std::string>& flags, int depth) {
  flags.insert(argument);
  std::error_code ignored;
  // Reading a pipe would take its contents from Clang.
  if (!argument.starts_with('@') || depth == 0 ||
      !std::filesystem::is_regular_file(argument.substr(1), ignored))
    return;
  std::ifstream file(argument.substr(1));
  for (std::string word; file >> std::quoted(word);) collect(word, flags, depth - 1);
}

}  // namespace

Arguments instrumenting(const Arguments& user, const std::filesystem::path& libraries) {
  std::set<std::string> flags;
  for (const std::string& argument : user) collect(argument, flags, deepest_response_file);
  const auto any = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* name) { return flags.contains(name); });
  };
  // Code without a C library has no thread-local storage to count in.
  if (user.empty() || user.front().starts_with("-cc1") || any({"-ffreestanding"})) return user;

  // Asking for remarks from no pass makes Clang track source locations without emitting debug
  // information, and leaves any -g of the user's as it is.
  Arguments all = {"--start-no-unused-arguments",
                   "-fpass-plugin=" + (libraries / "libperfcast_pass.so").string(), "-Rpass-analysis=^$"};
  if (any({"-static", "--static", "-static-pie"}) &&
      !any({"-c", "-S", "-E", "-M", "-MM", "-r", "-shared", "-nostdlib"})) {
    all.insert(all.end(),
               {"-u", trace::register_symbol, "-Xlinker", (libraries / "libperfcast_recorder.a").string()});
  }
  all.emplace_back("--end-no-unused-arguments");
  const auto files_only = std::ranges::find(user, "--");
  all.insert(all.end(), user.begin(), files_only);
  // Sites are found by the names of blocks and read at their columns, so these override the user's.
  all.insert(all.end(), {"--start-no-unused-arguments", "-fno-discard-value-names", "-gcolumn-info",
                         "--end-no-unused-arguments"});
  all.insert(all.end(), files_only, user.end());
  return all;
}

std::optional<std::string> take_host_compiler(Arguments& user) {
  std::optional<std::string> named;
  Arguments rest;
  for (size_t i = 0; i < user.size(); ++i) {
    const std::string flag = user[i].substr(0, user[i].find('='));
    const bool joined = flag != user[i];
    if ((flag == "-ccbin" || flag == "--compiler-bindir") && (joined || i + 1 < user.size())) {
      named = joined ? user[i].substr(flag.size() + 1) : user[++i];
    } else {
      rest.push_back(user[i]);
    }
  }
  user = std::move(rest);
  return named;
}

}  // namespace perfcast::compiler
