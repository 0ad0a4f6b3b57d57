// Every parser of Perfcast's own behind one shape, for the fuzzer and for the tests that replay its finds.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace perfcast::tests {

// Reads the file, and does the first work that a command would do with it.
using Reader = void (*)(const std::filesystem::path& file);

// By the name of their folder in cases/.
const std::map<std::string, Reader>& readers();

// Whether the reader took the bytes. It may refuse them with an Error; any other exception is a fault, and
// passes through.
bool accepts(Reader reader, std::string_view bytes);

}  // namespace perfcast::tests
