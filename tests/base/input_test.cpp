#include "base/input.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "tests/support/sandbox.h"

namespace perfcast::base {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::string> lines_of(const std::string& path) {
  Lines lines(path);
  std::vector<std::string> all;
  while (const auto line = lines.next()) all.emplace_back(*line);
  EXPECT_EQ(lines.number(), all.size());
  return all;
}

TEST(Input, LinesComeWithoutTheirEndsOrAByteOrderMark) {
  const tests::Sandbox box;
  box.write("a", "\uFEFFone\r\n\ntwo\nlast");
  box.write("mac", "one\r\rtwo\rlast\r");
  box.write("empty", "");
  EXPECT_THAT(lines_of(box.folder() / "mac"), ElementsAre("one", "", "two", "last"));
  EXPECT_THAT(lines_of(box.folder() / "a"), ElementsAre("one", "", "two", "last"));
  EXPECT_THAT(lines_of(box.folder() / "empty"), ElementsAre());
}

TEST(Input, CompressedFilesGiveTheSameLinesAcrossBlocks) {
  const tests::Sandbox box;
  box.output(
      "seq 50000 > plain && gzip < plain > a && xz -0 < plain > b && "
      "(seq 20000 | gzip; seq 20001 50000 | gzip) > joined");
  std::vector<std::string> expected;
  for (int n = 1; n <= 50000; ++n) expected.push_back(std::to_string(n));
  for (const char* name : {"plain", "a", "b", "joined"})
    EXPECT_TRUE(lines_of(box.folder() / name) == expected) << name;
}

TEST(Input, AWholeInputStopsAtItsLimitAndGoesOnFromThere) {
  const tests::Sandbox box;
  const std::string whole = box.output("seq 50000 | tee plain; gzip plain");
  Input input(box.folder() / "plain.gz");
  std::string text;
  EXPECT_FALSE(input.read_into(text, 5));
  EXPECT_EQ(text, "1\n2\n3");
  EXPECT_FALSE(input.read_into(text, whole.size() - 1));
  EXPECT_TRUE(input.read_into(text, whole.size()));
  EXPECT_TRUE(text == whole);
}

TEST(Input, AFileThatCannotBeReadWholeIsAnError) {
  const tests::Sandbox box;
  box.output(
      "seq 50000 | gzip > a; head -c 60000 a > late.gz; head -c 100 a > early.gz; "
      "seq 50000 | xz -0 > b; head -c -20 b > cut.xz; head -c 2000000 /dev/zero > long");
  const auto fails = [&](const std::string& name, const std::string& message) {
    EXPECT_THAT([&] { lines_of(box.folder() / name); }, ThrowsMessage<BadInput>(HasSubstr(name + message)));
  };
  fails("late.gz", ": it is damaged or cut short");
  fails("early.gz", ": it is damaged or cut short");
  fails("cut.xz", ": it is damaged or cut short");
  fails("missing", ": No such file");
  fails(".", " is a folder");
  fails("long", ":1: the line is longer than 1 MiB");
}

TEST(Input, AnExcerptIsShortAndKeepsCharactersWhole) {
  EXPECT_EQ(excerpt("a\nb\x1b"), "'a b '");
  EXPECT_EQ(excerpt(std::string(47, 'x') + "ééé"), "'" + std::string(47, 'x') + "é...'");
}

}  // namespace
}  // namespace perfcast::base
