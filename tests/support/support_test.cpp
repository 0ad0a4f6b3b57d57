// The tests' own tools must be able to fail.
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include <stdexcept>
#include <utility>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Json answer() { return Json::parse(R"({"seconds": 2.5, "high": null, "app": "heat", "pick": {}})"); }

TEST(TestsJson, AnAbsentFieldThrowsAndIsNotMade) {
  Json said = answer();
  EXPECT_THAT([&] { said["low"]; }, ThrowsMessage<Json::out_of_range>(HasSubstr("'low'")));
  EXPECT_THROW(said[std::string("low")], Json::out_of_range);
  EXPECT_THROW(std::as_const(said)["low"], Json::out_of_range);
  EXPECT_THROW(said["pick"]["ranks"], Json::out_of_range);
  EXPECT_THROW(said["high"]["ranks"], Json::type_error);
  EXPECT_EQ(said, answer());
}

TEST(TestsJson, OnlyNumbersAndStringsHaveAnOrder) {
  const Json said = answer();
  EXPECT_LT(said["seconds"], 3);
  EXPECT_GE(2.5, said["seconds"]);
  EXPECT_GT(said["app"], "cold");
  EXPECT_NONFATAL_FAILURE(EXPECT_FALSE(said["high"] < 10), "no order");
  EXPECT_NONFATAL_FAILURE(EXPECT_FALSE(10 > said["high"]), "no order");
  EXPECT_NONFATAL_FAILURE(EXPECT_FALSE(said["high"] <= said["high"]), "no order");
  EXPECT_NONFATAL_FAILURE(EXPECT_FALSE(said["app"] >= 0), "no order");
}

TEST(TestsJson, NullIsNoProofOfADifference) {
  const Json said = answer();
  EXPECT_NE(said["app"], "cold");
  EXPECT_NE(said["app"], nullptr);
  EXPECT_EQ(said["high"], nullptr);
  EXPECT_NONFATAL_FAILURE(EXPECT_NE(said["high"], "ok"), "proves nothing");
  EXPECT_NONFATAL_FAILURE(EXPECT_NE(0, said["high"]), "proves nothing");
  EXPECT_NONFATAL_FAILURE(EXPECT_NE(said["seconds"], said["high"]), "proves nothing");
}

TEST(Sandbox, OutputFailsWithAnyCommandOfItsScript) {
  const Sandbox box;
  for (const char* script : {"ls absent; true", "ls absent | cat", "x=$(ls absent; true)",
                             "for i in 1 2; do ls absent; done\ntrue", "f() { ls absent; true; }; f"}) {
    EXPECT_THAT([&] { box.output(script); }, ThrowsMessage<std::runtime_error>(HasSubstr("exited with 2")))
        << script;
  }
  EXPECT_EQ(box.output("false || echo handled"), "handled\n");
  EXPECT_EQ(box.run("false; echo goes on").out, "goes on\n");
}

}  // namespace
}  // namespace perfcast::tests
