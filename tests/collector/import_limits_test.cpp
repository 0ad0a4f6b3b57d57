// The readers' limits, under a cap on memory.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;

constexpr const char* import_input = "import app -";

class ImportLimits : public testing::Test {
 protected:
  void SetUp() override {
    if (box.run("ulimit -v 150000; perfcast --version").status != 0)
      GTEST_SKIP() << "this build does not start under a cap, as with a sanitizer";
  }

  Outcome capped(int megabytes, const std::string& maker, const std::string& command = import_input) const {
    return box.run(
        fmt::format("({}) 2> /dev/null | (ulimit -v {}000; perfcast {})", maker, megabytes, command));
  }

  void expect_refusal(const std::string& maker, const std::string& message,
                      const std::string& command = import_input) const {
    const Outcome outcome = capped(500, maker, command);
    EXPECT_EQ(outcome.status, 2) << maker;
    EXPECT_THAT(outcome.err, HasSubstr(message)) << maker;
    EXPECT_LT(outcome.err.size(), 400) << maker;
    EXPECT_EQ(box.output("ls -A"), "");
  }

  Sandbox box;
};

TEST_F(ImportLimits, EndlessInputIsRefused) {
  for (const char* maker :
       {"cat /dev/zero", "cat /dev/urandom", "yes 1,2", "yes ''", "gzip -1 < /dev/zero"}) {
    expect_refusal(maker, "more than 64 MiB");
    expect_refusal(maker, "more than 64 MiB", "sweep --table -");
  }
  expect_refusal(R"(printf '{"results": ['; yes '{},')", "more than 256 MiB");
  expect_refusal("printf 'PARAMETER p\\nPOINTS 1\\n'; yes DATA 1", "more than 256 MiB");
  expect_refusal("yes [", "more than 1 MiB", "convert -");
}

TEST_F(ImportLimits, OneHugeLineIsRefused) {
  expect_refusal("echo n,time; head -c 60M /dev/zero | tr '\\0' x", "longer than 64 KiB");
  expect_refusal("echo n,time; printf '1,\"'; yes | head -c 8M", "never closes");
  expect_refusal("yes a, | tr -d '\\n' | head -c 8M", "more than 50000 columns");
  expect_refusal(R"(printf '{"params": "'; head -c 9M /dev/zero | tr '\0' x)", "longer than 1 MiB");
  expect_refusal(R"(printf '{"params": '; yes '{"a":' | tr -d '\n' | head -c 9M)", "deeper than 64");
}

TEST_F(ImportLimits, ASmallFileCannotAskForMuchMemory) {
  const std::string long_word = "head -c 60000 /dev/zero | tr '\\0' x";
  expect_refusal(long_word + "; echo ,time; yes 1,1 | head -9000", "once for each row");
  expect_refusal(R"(printf '{"kernel_name": "'; )" + long_word +
                     R"(; echo '", "tune_params_keys": [], "cache": {'; yes '"": {"time": 1},' | head -9000)",
                 "400 MiB of their parameters");
  expect_refusal(
      "printf 'PARAMETER p\\nPOINTS 1\\nMETRIC '; yes a | head -c 30M | tr '\\n' ' '; echo; echo DATA 1",
      "is not clear");
}

TEST_F(ImportLimits, MemoryFollowsTheFilesSize) {
  EXPECT_EQ(
      capped(150, R"(yes '{"params": {"n": 1}, "callpath": "a rather long name", "value": 1}' | head -20000)")
          .status,
      0);
  const Outcome outcome = capped(150, R"(printf '{"results": ['; yes '{},')");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("standard input does not fit in the memory"));
}

TEST_F(ImportLimits, ATableAtTheLimitOfCellsFits) {
  const Outcome outcome = capped(700, "echo $(seq -s, -f c%g 999),time; yes $(seq -s, 1000) | head -10000");
  EXPECT_THAT(outcome.out, HasSubstr("added 10000 runs")) << outcome;
}

}  // namespace
}  // namespace perfcast::tests
