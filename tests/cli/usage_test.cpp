#include <gmock/gmock.h>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

TEST(Usage, WrongUsageIsOneErrorWithStatus2AndRunsNothing) {
  const Sandbox box;
  for (const std::string words :
       {"", "nonsense", "run", "run touch x", "run --timeout soon -- touch x", "run --timeout 0 -- touch x",
        "run --param n -- touch x", "run --param n=1 --param n=2 -- touch x", "run --app '' -- touch x",
        "runs -- touch x", "train", "predict", "predict a --confidence 90",
        "predict a --param n=1 -- touch x", "export a --format xml"}) {
    const Outcome outcome = box.run("perfcast " + words);
    EXPECT_EQ(std::tuple(outcome.status, outcome.out), std::tuple(2, "")) << words;
    EXPECT_THAT(outcome.err, StartsWith("error: ")) << words;
  }
  EXPECT_EQ(box.output("ls -A"), "");
}

TEST(Usage, OutputThatCannotBeWrittenIsAFailure) {
  EXPECT_EQ(Sandbox().run("perfcast runs --json > /dev/full").status, 1);
}

TEST(Doctor, ItSaysWhatIsMissingAndHowToGetIt) {
  const Sandbox box;
  std::map<std::string, Json> checks;
  const Json report = box.json("PATH=/none $BUILD/bin/perfcast doctor --json");
  for (const auto& check : report.at("checks")) checks[check["name"]] = check;
  EXPECT_EQ(checks["runtime"]["ok"], true);
  EXPECT_EQ(checks["MPI launcher"]["ok"], false);
  EXPECT_THAT(checks["MPI launcher"]["fix"].get<std::string>(), HasSubstr("openmpi-bin"));
  EXPECT_EQ(box.run("mkdir bin && cp $BUILD/bin/perfcast bin && bin/perfcast doctor").status, 1);
}

}  // namespace
}  // namespace perfcast::tests
