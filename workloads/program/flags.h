// A workload's command line. CLI11 does the parsing, and is compiled once, behind this header.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace CLI {
class App;
}

namespace perfcast::workloads {

// A target's value before parsing is its default. A name without dashes is a positional argument.
class ProgramFlags {
 public:
  ProgramFlags(const std::string& program, const std::string& description, const std::string& examples);
  ~ProgramFlags();

  // Reads 1e6 as a whole number too, and 010 as ten. The help leaves out a default below `least`.
  template <typename T>
  void number(const std::string& name, T& target, double least, double most, const std::string& help) {
    add_number(name, {least, most, std::is_integral_v<T>}, static_cast<double>(target), help,
               [&target](double value) { target = static_cast<T>(value); });
  }
  // `kind` stands for the value in the help: FILE, DIR. An empty value is refused.
  void text(const std::string& name, const std::string& kind, std::string& target, const std::string& help);
  void choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
              const std::string& help);
  void toggle(const std::string& name, bool& target, const std::string& help);

  // Rules on names that have been added.
  void require(const std::string& name);
  void exclude(const std::string& name, const std::string& other);
  void need(const std::string& name, const std::string& other);

  // False if --help was asked for, and printed. Throws BadInput.
  bool parse(int argc, const char* const* argv);
  bool given(const std::string& name) const;

 private:
  struct Range {
    double least;
    double most;
    bool whole;
  };

  void add_number(const std::string& name, Range range, double preset, const std::string& help,
                  const std::function<void(double)>& store);

  std::unique_ptr<CLI::App> app_;
};

}  // namespace perfcast::workloads
