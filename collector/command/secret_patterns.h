// The spellings by which a secret is known.
#pragma once

#include <string_view>
#include <vector>

namespace perfcast::collector {

// The parts of the text that are secrets, in order and apart. The text may be a command's words, each
// between zero bytes.
std::vector<std::string_view> secrets_in(std::string_view text);
// The same for the value of a variable or a parameter.
std::vector<std::string_view> secrets_in(std::string_view name, std::string_view value);

// False for most text that holds no secret, and much quicker than a search.
bool may_hold_secret(std::string_view text);

}  // namespace perfcast::collector
