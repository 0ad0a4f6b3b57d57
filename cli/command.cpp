#include "cli/command.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdlib>

#include "base/duration.h"
#include "base/error.h"
#include "base/number.h"
#include "cli/description.h"
#include "collector/store/paths.h"
#include "slurm/times.h"

namespace perfcast::cli {
namespace {

// A name becomes a file's name in the store, at up to three bytes for each of its own.
constexpr size_t longest_name = 80;
constexpr double largest_count = 1e15;  // A double holds every whole number up to it.

const char* environment(const char* name) {
  const char* value = std::getenv(name);
  return value && *value ? value : nullptr;
}

const char* default_store() {
  const char* given = environment("PERFCAST_STORE");
  return given ? given : collector::store_paths::default_store;
}

CLI::Option* add_text(CLI::App& parser, const char* name, const char* form, const char* help,
                      const std::function<void(const std::string&)>& take) {
  const auto checked = [=](const std::string& text) {
    if (text.empty()) throw base::BadInput(fmt::format("{} is empty", name));
    const bool is_name = std::string_view(form) == "NAME" || std::string_view(name) == "APP";
    if (is_name && text.size() > longest_name)
      throw base::BadInput(fmt::format("{} is longer than {} bytes", name, longest_name));
    try {
      take(text);
    } catch (const base::BadInput& fault) {
      throw base::BadInput(fmt::format("{}: {}", name, fault.what()), fault.fix());
    }
  };
  return parser.add_option_function<std::string>(name, checked, help)->type_name(form);
}

Argument argument_of(const CLI::Option& option) {
  Argument argument{.name = option.get_name(),
                    .help = option.get_description(),
                    .takes_value = option.get_items_expected_max() > 0,
                    .required = option.get_required()};
  for (const std::string& letter : option.get_snames()) {
    if (argument.name != "-" + letter) argument.other_names.push_back("-" + letter);
  }
  // The parser shows a choice as ":{csv,extrap}".
  const std::string form = option.get_type_name();
  if (const size_t brace = form.find(":{"); brace != std::string::npos) {
    argument.choices = CLI::detail::split(form.substr(brace + 2, form.find('}') - brace - 2), ',');
  } else {
    argument.form = form;
  }
  return argument;
}

// What a message calls the file that this option reads; nothing if it reads none.
std::optional<std::string> input_role(const CLI::Option& option) {
  std::string name = CLI::detail::to_lower(option.get_single_name());
  std::string form = option.get_type_name().empty() ? name : CLI::detail::to_lower(option.get_type_name());
  if (form == "file") return name;
  if (form == "model" || form == "log" || form == "study" || form == "space") return form;
  return std::nullopt;
}

double parse_time_limit(const std::string& text) {
  if (base::parse_number(text).value_or(0) > 0) {
    throw base::BadInput(text + " has no unit, and Slurm would read minutes where Perfcast reads seconds",
                         fmt::format("write {0}m or {0}s", text));
  }
  if (const auto seconds = slurm::parse_sbatch_time(text); seconds && text != "0") return *seconds;
  try {
    if (const double seconds = base::parse_duration(text); seconds > 0) return seconds;
  } catch (const base::BadInput& fault) {
    throw base::BadInput(fault.what(), "write it as 30m, 12h, 30:00, 12:00:00, 1-12 or UNLIMITED");
  }
  throw base::BadInput("it must be above zero", "for a job without a limit, write UNLIMITED");
}

}  // namespace

void Flags::flag(const char* name, bool& given, const char* help) { parser_.add_flag(name, given, help); }

void Flags::text(const char* name, const char* form, std::optional<std::string>& value, const char* help) {
  add_text(parser_, name, form, help, [&value](const std::string& text) { value = text; });
}

void Flags::text(const char* name, const char* form, std::string& value, const char* help) {
  add_text(parser_, name, form, help, [&value](const std::string& text) { value = text; });
}

void Flags::required(const char* name, std::string& value, const char* help) {
  add_text(parser_, name, "", help, [&value](const std::string& text) { value = text; })->required();
}

void Flags::texts(const char* name, std::vector<std::string>& values, const char* help) {
  parser_.add_option(name, values, help)->type_name("");
}

void Flags::choice(const char* name, std::string& value, const std::vector<std::string>& choices,
                   const char* help) {
  parser_.add_option(name, value, help)->transform(CLI::IsMember(choices, CLI::ignore_case))->type_name("");
}

void Flags::duration(const char* name, std::optional<double>& seconds, const char* help) {
  add_text(parser_, name, "DURATION", help, [&seconds](const std::string& text) {
    seconds = base::parse_duration(text);
    if (*seconds <= 0) throw base::BadInput("it must be above zero");
  });
}

void Flags::time_limit(const char* name, std::optional<double>& seconds, const char* help) {
  add_text(parser_, name, "DURATION", help,
           [&seconds](const std::string& text) { seconds = parse_time_limit(text); });
}

void Flags::fraction(const char* name, double& value, const char* help) {
  add_text(parser_, name, "FRACTION", help, [&value](const std::string& text) {
    const bool percent = text.ends_with('%');
    value = base::parse_number(text.substr(0, text.size() - percent)).value_or(0) / (percent ? 100 : 1);
    if (value <= 0 || value >= 1)
      throw base::BadInput(text + " is not between 0 and 1", "write it as 0.9 or 90%");
  });
}

void Flags::count(const char* name, std::optional<size_t>& value, const char* help) {
  add_text(parser_, name, "N", help, [&value](const std::string& text) {
    const double number = base::parse_number(text).value_or(0);
    if (number < 1 || number > largest_count || number != std::floor(number))
      throw base::BadInput(text + " is not a whole number above zero");
    value = static_cast<size_t>(number);
  });
}

void Flags::number(const char* name, std::optional<double>& value, const char* help) {
  add_text(parser_, name, "NUMBER", help, [&value](const std::string& text) {
    value = base::parse_number(text);
    if (value.value_or(0) <= 0) throw base::BadInput(text + " is not a number above zero");
  });
}

void Flags::output(const char* name, std::optional<std::string>& path, const char* help, const char* mark) {
  const auto take = [&path](const std::string& text) { path = text; };
  outputs_.push_back({add_text(parser_, name, "FILE", help, take), &path, mark});
}

void Flags::require(const char* name) { parser_.get_option(name)->required(); }

void Flags::gpus(size_t& count, const char* help) {
  add_text(parser_, "--gpus", "[TYPE:]N", help, [&count](const std::string& text) {
    const double number = base::parse_number(text.substr(text.rfind(':') + 1)).value_or(-1);
    if (number < 0 || number > largest_count || number != std::floor(number) ||
        text.find(',') != std::string::npos)
      throw base::BadInput(text + " is not a count of GPUs", "write it as 4 or a100:4");
    count = static_cast<size_t>(number);
  });
}

void Flags::json(bool& given) { flag("--json", given, "Print one JSON document"); }

void Flags::seed(uint64_t& value) {
  parser_.add_option("--seed", value, "Seed of the random choices [0]")->type_name("N");
}

void Flags::store(std::filesystem::path& folder) {
  folder = default_store();
  store_ = &folder;
  add_text(parser_, "--store", "DIR", "The store's folder [$PERFCAST_STORE, else ./.perfcast]",
           [&folder](const std::string& text) { folder = text; });
}

void Flags::machine(std::optional<std::string>& name) {
  if (const char* given = environment("PERFCAST_MACHINE")) name = given;
  text("--machine", "NAME", name, "The machine's name [$PERFCAST_MACHINE]");
}

void Flags::params(base::Params& values, const char* help) {
  const auto take = [&values](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      const size_t equals = pair.find('=');
      if (equals == 0 || equals == std::string::npos)
        throw base::BadInput("--param " + pair + " is not NAME=VALUE");
      if (!values.emplace(pair.substr(0, equals), pair.substr(equals + 1)).second) {
        throw base::BadInput("--param " + pair.substr(0, equals) + " is given twice");
      }
    }
  };
  parser_.add_option_function<std::vector<std::string>>("--param", take, help)
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void Flags::job(std::vector<std::string>& words) {
  words = job_words_;
  takes_job_ = true;
}

void Flags::check_files(OutputFiles& files) const {
  for (const auto& [option, path, mark] : outputs_) {
    if (!*path) continue;
    if (option->empty()) {
      files.add_default(option->get_name(), **path, mark);
    } else {
      files.add(option->get_name(), **path);
    }
  }
  files.spare_stores(store_ ? *store_ : default_store());
  for (const CLI::Option* option : parser_.get_options()) {
    const auto role = input_role(*option);
    if (!role || std::ranges::count(outputs_, option, &Output::option) > 0) continue;
    for (const std::string& path : option->results()) files.spare_input(*role, path);
  }
}

Description describe(const Subcommand& subcommand) {
  CLI::App parser;
  const std::vector<std::string> no_job;
  Flags flags(parser, no_job);
  const std::unique_ptr<CliCommand> command = subcommand.make();
  command->declare(flags);
  Description description{.takes_job = flags.takes_job()};
  for (const CLI::Option* option : parser.get_options()) {
    if (!option->get_group().empty()) description.arguments.push_back(argument_of(*option));
  }
  return description;
}

int dispatch(const std::vector<Subcommand>& subcommands, std::vector<std::string> arguments) {
  const auto dashes = std::ranges::find(arguments, "--");
  const std::vector<std::string> job_words(dashes + (dashes != arguments.end()), arguments.end());
  arguments.erase(dashes, arguments.end());

  CLI::App program("Perfcast tells how long an HPC job will take.", "perfcast");
  program.set_version_flag("--version", "perfcast " PERFCAST_VERSION);
  program.footer(
      "Example:\n  perfcast predict lulesh -- mpirun -np 8 ./lulesh -s 60\n\nEach command has its own "
      "--help.");
  program.require_subcommand(0, 1);
  std::unique_ptr<CliCommand> chosen;
  std::string help = "perfcast --help";
  std::optional<Flags> flags;
  for (const Subcommand& subcommand : subcommands) {
    const std::string name = subcommand.name;
    const size_t space = name.find(' ');
    CLI::App& group = space == std::string::npos ? program : *program.get_subcommand(name.substr(0, space));
    CLI::App& parser = *group.add_subcommand(name.substr(space + 1), subcommand.summary);
    if (!fmt::format("{} ", fmt::join(arguments, " ")).starts_with(name + " ")) continue;
    parser.footer(std::string("Example:\n  ") + subcommand.example);
    help = fmt::format("perfcast {} --help", name);
    if (!subcommand.make) continue;
    chosen = subcommand.make();
    chosen->declare(flags.emplace(parser, job_words));
    // A script may pass it to every command, also to one that makes no random choice.
    if (!parser.get_option_no_throw("--seed")) parser.add_option("--seed")->group("");
  }
  const bool takes_job = flags && flags->takes_job();
  try {
    program.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ExtrasError&) {
    throw base::BadInput(fmt::format("{} is not understood", program.remaining(true).front()),
                         (help.find(" submit ") != std::string::npos ? "options for sbatch go after --; see: "
                          : takes_job ? "the job's command goes after --; see: "
                                      : "see: ") +
                             help);
  } catch (const CLI::ParseError& fault) {
    throw base::BadInput(fault.what(), "see: " + help);
  }
  if (!flags) throw base::BadInput("no command is given", "see: " + help);
  if (!takes_job && !job_words.empty())
    throw base::BadInput(arguments.front() + " runs no command", "see: " + help);
  flags->check_files(chosen->output_files);
  return chosen->run();
}

}  // namespace perfcast::cli
