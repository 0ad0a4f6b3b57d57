// Each release's folder holds what save.sh had it write, and what it answered.
#include <gmock/gmock.h>

#include <cmath>
#include <sstream>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

// An answer may have gained fields and features since.
void expect_still_true(const Json& then, const Json& now, const std::string& place) {
  if (then.is_object()) {
    for (const auto& [key, part] : then.items())
      expect_still_true(part, now.contains(key) ? now[key] : Json(), place + " ." += key);
  } else if (place.ends_with(".features")) {
    std::map<std::string, Json> by_name;
    for (const Json& feature : now) by_name[feature["name"]] = feature;
    for (const Json& feature : then)
      expect_still_true(feature, by_name[feature["name"]], place + feature["name"].dump());
  } else if (place.starts_with("perfcast jobs predict") && place.ends_with(".request")) {
    EXPECT_GE(now, then) << place;  // It was the top of the interval, and is the 99% bound.
  } else if (then.is_array()) {
    ASSERT_EQ(then.size(), now.size()) << place;
    for (size_t i = 0; i < then.size(); ++i) expect_still_true(then[i], now[i], place + "[]");
  } else if (then.is_number() && now.is_number()) {
    EXPECT_NEAR(now.get<double>(), then.get<double>(), 1e-6 * std::abs(then.get<double>())) << place;
  } else {
    EXPECT_EQ(now, then) << place;
  }
}

class Release : public testing::TestWithParam<const char*> {
 protected:
  Release() { box.output(std::string("cp -r \"$SOURCE\"/tests/upgrade/") + GetParam() + "/* ."); }

  static std::string here(const std::string& line) {
    return "export PERFCAST_STORE=store PERFCAST_MACHINE=first; " + line;
  }

  void expect_recorded_answers() const {
    std::istringstream lines(box.read("answers.jsonl"));
    size_t asked = 0;
    for (std::string line; std::getline(lines, line);) {
      const Json saved = Json::parse(line);
      const std::string question = saved["question"];
      // The workloads may be left out of a build.
      if (!exists(build_folder() / "bin" / question.substr(0, question.find(' ')))) continue;
      expect_still_true(saved["answer"], box.json(here(question)), question);
      ++asked;
    }
    EXPECT_GE(asked, 7);
  }

  Sandbox box;
};

TEST_P(Release, ItsFilesGiveTheRecordedAnswers) { expect_recorded_answers(); }

TEST_P(Release, ItsStudyResumesWithTheOneTrialThatIsLeft) {
  EXPECT_EQ(box.json(here("perfcast sweep study.toml --json"))["trials"].size(), 4);
  EXPECT_EQ(box.json(here("perfcast runs square --json"))["runs"].size(), 4);
}

TEST_P(Release, ItsStoreTakesNewRunsAndTrainsAgain) {
  box.output(here(R"(printf 'n,layout,time\n70,rows,7\n10,rows,1\n' | perfcast import heat -)"));
  EXPECT_EQ(box.json(here("perfcast train heat --json"))["runs"], 19);
}

// steps.ll is what its compiler made of steps.c, for x86-64.
TEST_P(Release, AProgramThatItBuiltIsRecordedAndProjected) {
  if (box.output("uname -m") != "x86_64\n" || !exists(build_folder() / "bin/perfcast-cc"))
    GTEST_SKIP() << "it needs Clang on x86-64";
  box.output("clang-" PERFCAST_CLANG " -w steps.ll -o steps\nperfcast run -- ./steps 37");
  EXPECT_NE(box.output("perfcast show").find("for(step<steps)"), std::string::npos);
  const Json script = box.json("perfcast predict --json -- sh -c './steps 30000; ./steps 60000'");
  EXPECT_EQ(script["complete"], true) << script;
  EXPECT_NEAR(script["seconds"], 950, 200);
}

INSTANTIATE_TEST_SUITE_P(Upgrade, Release, testing::Values("0.1.0"));

}  // namespace
}  // namespace perfcast::tests
