// The right word for a misspelt one.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfcast::study {

// The nearest of the words, if a slip of the hand could have made `word` of it.
std::optional<std::string> nearest_word(std::string_view word, const std::vector<std::string>& words);

// The next step for an error: "did you mean tile?", or else the list of choices.
std::string suggestion(std::string_view word, const std::vector<std::string>& words);

}  // namespace perfcast::study
