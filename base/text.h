// Small operations on text that several folders need.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace perfcast::base {

// Without white space at its ends, no-break spaces included.
std::string_view trimmed(std::string_view text);

std::string in_lower_case(std::string_view text);

// The pieces between separators. One at the text's end starts no piece, so an empty text has none.
std::vector<std::string> split(std::string_view text, char separator);

// The text as one word of a shell line, quoted only where it must be.
std::string shell_word(std::string_view text);

// 64-bit FNV-1a. Stores and model files hold its values, where std::hash may differ between builds.
uint64_t stable_hash(std::string_view bytes);

// What ends the lines of a file that begins so: CR where it has that alone, else LF.
char line_end_of(std::string_view start);

}  // namespace perfcast::base
