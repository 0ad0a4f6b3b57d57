#include "instrument/compiler/arguments.h"

#include <algorithm>
#include <array>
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

bool has_any(const CompilerArguments& user, std::initializer_list<const char*> names) {
  std::set<std::string> flags;
  for (const std::string& argument : user) collect(argument, flags, deepest_response_file);
  return std::ranges::any_of(names, [&](const char* name) { return flags.contains(name); });
}

// Asking for remarks from no pass makes the compiler track source locations without emitting debug
// information, and leaves any -g of the user's as it is.
CompilerArguments plugin_and_recorder(const CompilerArguments& user, const std::filesystem::path& libraries) {
  CompilerArguments ours = {"-fpass-plugin=" + (libraries / "libperfcast_pass.so").string(),
                            "-Rpass-analysis=^$"};
  if (has_any(user, {"-static", "--static", "-static-pie"}) &&
      !has_any(user, {"-c", "-S", "-E", "-M", "-MM", "-r", "-shared", "-nostdlib"})) {
    ours.insert(ours.end(), {std::string("-Wl,-u,") + trace::register_symbol, "-L" + libraries.string(),
                             "-lperfcast_recorder"});
  }
  return ours;
}

}  // namespace

CompilerArguments instrumenting(const CompilerArguments& user, const std::filesystem::path& libraries) {
  // Code without a C library has no thread-local storage to count in.
  if (user.empty() || user.front().starts_with("-cc1") || has_any(user, {"-ffreestanding"})) return user;

  CompilerArguments all = plugin_and_recorder(user, libraries);
  all.insert(all.begin(), "--start-no-unused-arguments");
  all.emplace_back("--end-no-unused-arguments");
  const auto files_only = std::ranges::find(user, "--");
  all.insert(all.end(), user.begin(), files_only);
  // Sites are found by the names of blocks and read at their columns, so these override the user's.
  all.insert(all.end(), {"--start-no-unused-arguments", "-fno-discard-value-names", "-gcolumn-info",
                         "--end-no-unused-arguments"});
  all.insert(all.end(), files_only, user.end());
  return all;
}

CompilerArguments instrumenting_fortran(const CompilerArguments& user,
                                        const std::filesystem::path& libraries) {
  if (user.empty() || user.front() == "-fc1") return user;
  CompilerArguments all = plugin_and_recorder(user, libraries);
  // An MPI's wrapper may pass on the flags with which gfortran built that MPI. Flang refuses these.
  const auto is_for_gfortran = [](const std::string& argument) {
    return std::ranges::any_of(std::array{"-fallow-argument-mismatch", "-fallow-invalid-boz",
                                          "-ffile-prefix-map=", "-fstack-protector"},
                               [&](const char* start) { return argument.starts_with(start); });
  };
  std::ranges::remove_copy_if(user, std::back_inserter(all), is_for_gfortran);
  return all;
}

std::optional<std::string> take_host_compiler(CompilerArguments& user) {
  std::optional<std::string> named;
  CompilerArguments rest;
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
