// Reads srun's command line, by the options of Slurm 22.05 to 26.05.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfcast::trace {

struct SrunOption {
  std::string name;  // in full for those that Perfcast looks at, such as "--output" for -o or --out
  std::optional<std::string> value;
  size_t word = 0;  // the index of the word that ends with the value
};

// Of a heterogeneous job, or the only one.
struct SrunComponent {
  std::vector<SrunOption> options;
  std::vector<std::string> command;  // empty where it shares that of the next
};

// `words` starts with srun. A plugin's option is taken to have a value, unless another option follows.
std::vector<SrunComponent> parse_srun(const std::vector<std::string>& words);

bool is_keyword(std::string_view text, std::string_view lower_case);

}  // namespace perfcast::trace
