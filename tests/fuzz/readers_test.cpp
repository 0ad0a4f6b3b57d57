// In cases/, a name that starts with "bad" is to be refused, and any other is to be read.
#include "tests/fuzz/readers.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "base/files.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

namespace fs = std::filesystem;

constexpr int damaged_copies = 60;

std::string damaged(std::string bytes, std::mt19937& random) {
  constexpr std::array<std::string_view, 10> pieces = {
      "99999999999999999999", "-1", "0", "1e308", "nan", "\"", "\n", "[", "\xFF", ""};
  const size_t at = random() % (bytes.size() + 1);
  if (random() % 4 == 0) return bytes.substr(0, at);
  const size_t removed = random() % 4;
  return bytes.replace(at, removed, pieces.at(random() % pieces.size()));
}

class Readers : public testing::TestWithParam<std::pair<const std::string, Reader>> {};

TEST_P(Readers, ReadOrRefuseEachCaseAndDamagedCopiesOfIt) {
  const auto& [name, reader] = GetParam();
  for (const auto& entry : fs::directory_iterator(source_folder() / "tests/fuzz/cases" / name)) {
    const fs::path& file = entry.path();
    const std::string bytes = base::read_file(file);
    EXPECT_EQ(accepts(reader, bytes), !file.filename().string().starts_with("bad")) << file;
    std::mt19937 random(1);
    for (int copy = 0; copy < damaged_copies; ++copy) {
      const std::string changed = damaged(bytes, random);
      EXPECT_NO_THROW(accepts(reader, changed)) << changed;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, Readers, testing::ValuesIn(readers()),
                         [](const auto& entry) { return entry.param.first; });

}  // namespace
}  // namespace perfcast::tests
