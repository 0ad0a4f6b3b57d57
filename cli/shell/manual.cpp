// `manual` prints the manual page, in which each command is described as it declares itself.
#include <fmt/format.h>

#include <algorithm>

#include "cli/description.h"
#include "cli/subcommands.h"
#include "cli/texts.h"

namespace perfcast::cli {
namespace {

// Text that roff prints as it is, so that it can be pasted into a shell.
std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    escaped += letter == '\\'   ? "\\e"
               : letter == '-'  ? "\\-"
               : letter == '\'' ? "\\(aq"
               : letter == '`'  ? "\\(ga"
               : letter == '\n' ? "\n\\&"
                                : std::string(1, letter);
  }
  return escaped;
}

std::string roff_heading(const Argument& argument) {
  const std::string choices = fmt::to_string(fmt::join(argument.choices, "|"));
  if (argument.positional()) return "\\fI" + roff(choices.empty() ? argument.name : choices) + "\\fR";
  std::string heading;
  for (const std::string& name : argument.other_names) heading += "\\fB" + roff(name) + "\\fR, ";
  heading += "\\fB" + roff(argument.name) + "\\fR";
  if (!argument.takes_value) return heading;
  return heading + " \\fI" +
         roff(!choices.empty()        ? choices
              : argument.form.empty() ? "VALUE"
                                      : argument.form) +
         "\\fR";
}

std::string roff_section(const Subcommand& subcommand) {
  Description description = describe(subcommand);
  std::erase_if(description.arguments, [](const Argument& argument) { return argument.name == "--help"; });
  std::ranges::stable_partition(description.arguments, &Argument::positional);
  std::string section = fmt::format(".SS \"perfcast {0}\"\n{1}.\n.PP\n\\fBperfcast {0}\\fR", subcommand.name,
                                    roff(subcommand.summary));
  for (const Argument& argument : description.arguments) {
    if (argument.required) section += " " + roff_heading(argument);
    if (!argument.required && argument.positional()) section += " [" + roff_heading(argument) + "]";
  }
  if (!description.arguments.empty()) section += " [\\fIflags\\fR]";
  section += description.takes_job ? " [\\fB\\-\\-\\fR \\fICOMMAND\\fR...]\n" : "\n";
  for (const Argument& argument : description.arguments)
    section += fmt::format(".TP\n{}\n{}\n", roff_heading(argument), roff(argument.help));
  return section + fmt::format(".PP\nExample:\n.EX\n{}\n.EE\n", roff(std::string("  ") + subcommand.example));
}

class Manual : public CliCommand {
 public:
  void declare(Flags& /*flags*/) override {}

  int run() override {
    std::string commands;
    for (const Subcommand& subcommand : all_subcommands()) {
      if (subcommand.make) commands += roff_section(subcommand);
    }
    constexpr std::string_view place = ".\\\" COMMANDS\n";
    std::string page = texts::manual;
    fmt::print("{}", page.replace(page.find(place), place.size(), commands));
    return 0;
  }
};

}  // namespace

constinit const Subcommand manual_command = {"manual", "Print the manual page", "perfcast manual | man -l -",
                                             make<Manual>};

}  // namespace perfcast::cli
