// The programs that start another, and how their command lines are laid out.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace perfcast::collector {

// A launcher, a wrapper or an interpreter. Its lists are words between spaces.
struct Starter {
  enum class Starts {
    program,
    script,  // or a program, or a module: the name loses its extension
  };

  std::string_view names;  // "conda run" is written "conda:run"; Python's modules start with "-m:"
  Starts starts = Starts::program;
  std::string_view valued;  // options with a value in the next word; twice here for two values
  // Where there are too many options to list, these are known to have no value, and any other has one
  // unless the next word looks like the program.
  std::string_view switches;
  int operands = 0;           // words before the program, such as timeout's duration
  std::string_view code;      // options that give code, so that nothing has a name
  std::string_view module;    // options after which the program is a module
  std::string_view shell;     // options after which the program is a shell's line
  std::string_view programs;  // options whose value is the program
};

// By a program's name, with or without a version or a variant: "python3.11", "mpirun.mpich". `next` is the
// word after it; `uses_next` tells whether that is part of the name. Null for any other program.
const Starter* find_starter(std::string_view program, std::string_view next, bool& uses_next);
const Starter* find_starter_module(std::string_view module);

// Whether a program of this name starts or serves the ranks of a parallel job.
bool is_launcher(std::string_view program);

// How many of the words are the launcher that they begin with and its options; 1 for any other program.
size_t launcher_length(std::span<const std::string> words);

// How often the word is in such a list.
int times_listed(std::string_view list, std::string_view word);

}  // namespace perfcast::collector
