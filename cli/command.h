// A subcommand's flags, and what all subcommands share. Only command.cpp sees the parser, which is slow to
// compile.
#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/run.h"
#include "cli/output_files.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace perfcast::cli {

// Names that start with a dash are flags, and others are positional. A value that is shown as FILE, MODEL,
// LOG, STUDY or SPACE is an input, unless output() declares it.
class Flags {
 public:
  Flags(CLI::App& parser, const std::vector<std::string>& job_words)
      : parser_(parser), job_words_(job_words) {}

  void flag(const char* name, bool& given, const char* help);
  void text(const char* name, const char* form, std::optional<std::string>& value, const char* help);
  void text(const char* name, const char* form, std::string& value,
            const char* help);  // preset to its default
  void required(const char* name, std::string& value, const char* help);
  void texts(const char* name, std::vector<std::string>& values, const char* help);  // any number
  void choice(const char* name, std::string& value, const std::vector<std::string>& choices,
              const char* help);
  void duration(const char* name, std::optional<double>& seconds, const char* help);
  // Also in the forms of sbatch --time; infinite for none. A bare number is refused.
  void time_limit(const char* name, std::optional<double>& seconds, const char* help);
  void fraction(const char* name, double& value, const char* help);  // "0.9" or "90%"

  void count(const char* name, std::optional<size_t>& value, const char* help);   // a whole number from 1
  void number(const char* name, std::optional<double>& value, const char* help);  // above zero

  // A file to write. Before the command runs, it is refused if it is an input, in a store, or cannot be
  // written. A preset path is the default, and replaces only a file with `mark` near its start.
  void output(const char* name, std::optional<std::string>& path, const char* help, const char* mark = "");
  // For a flag that has been declared.
  void require(const char* name);

  void gpus(size_t& count, const char* help);  // [TYPE:]N, as for sbatch
  void json(bool& given);
  void seed(uint64_t& value);
  void store(std::filesystem::path& folder);
  void machine(std::optional<std::string>& name);
  void params(base::Params& values, const char* help);
  // The words after "--".
  void job(std::vector<std::string>& words);

  bool takes_job() const { return takes_job_; }
  // After parsing: adds the outputs, and checks them against the inputs and the store.
  void check_files(OutputFiles& files) const;

 private:
  struct Output {
    const CLI::Option* option;
    const std::optional<std::string>* path;
    const char* mark;
  };

  CLI::App& parser_;
  const std::vector<std::string>& job_words_;
  bool takes_job_ = false;
  std::vector<Output> outputs_;
  const std::filesystem::path* store_ = nullptr;
};

class CliCommand {
 public:
  virtual ~CliCommand() = default;
  virtual void declare(Flags& flags) = 0;
  // Returns the exit status.
  virtual int run() = 0;

  // Those of its flags, for a command that learns of further inputs or outputs as it runs.
  OutputFiles output_files;

 protected:
  bool json_ = false;  // for Flags::json
};

// A command on one machine's part of a store.
class StoreCommand : public CliCommand {
 protected:
  // The last three of its flags.
  void declare_store_flags(Flags& flags) {
    flags.machine(machine_);
    flags.store(store_);
    flags.json(json_);
  }

  std::optional<std::string> machine_;
  std::filesystem::path store_;
};

struct Subcommand {
  const char* name;  // "jobs train" follows its group "jobs", which has no `make`
  const char* summary;
  const char* example;
  std::unique_ptr<CliCommand> (*make)();
};

template <typename T>
std::unique_ptr<CliCommand> make() {
  return std::make_unique<T>();
}

// Parses the arguments and runs the subcommand that they name. Returns the exit status.
int dispatch(const std::vector<Subcommand>& subcommands, std::vector<std::string> arguments);

}  // namespace perfcast::cli
