// What a subcommand declares, as plain values, for shell completion and the manual page.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace perfcast::cli {

struct Argument {
  std::string name;  // "--store", or "APP" for a positional one
  std::string form;  // "DIR"; empty for a positional one, a choice, and a flag without a value
  std::vector<std::string> other_names;  // "-o" beside "--out"
  std::vector<std::string> choices;
  std::string help;
  bool takes_value = false;
  bool required = false;

  bool positional() const { return !name.starts_with('-'); }
};

struct Description {
  std::vector<Argument> arguments;
  bool takes_job = false;
};

// Defined in command.cpp, which has the parser.
Description describe(const Subcommand& subcommand);

// In the order of --help. Defined in main.cpp.
const std::vector<Subcommand>& all_subcommands();

}  // namespace perfcast::cli
