// The options that sbatch knows, and the variables that set them: those of Slurm 22.05 and of later versions
// together, from its src/common/slurm_opt.c and src/sbatch/opt.c.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace perfcast::slurm {

// An optional value counts only where it is joined to its option.
enum class OptionValue : uint8_t { required, optional, none };

struct KnownOption {
  std::string_view name;
  char letter = 0;
  OptionValue value = OptionValue::required;
};

// The option of that name, or else all whose names start so.
std::vector<KnownOption> options_starting(std::string_view name);
const KnownOption* option_of_letter(char letter);

struct OptionVariable {
  const char* variable;
  std::string_view option;
};

// Of two for one option, the later counts.
std::span<const OptionVariable> option_variables();

}  // namespace perfcast::slurm
