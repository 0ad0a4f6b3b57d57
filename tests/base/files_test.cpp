#include "base/files.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "tests/support/sandbox.h"

namespace perfcast::base {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Files, WritingReplacesTheFileAndLeavesNoDraft) {
  const tests::Sandbox box;
  write_file(box.folder() / "a", "old");
  write_file(box.folder() / "a", std::string("n\0w", 3));
  EXPECT_EQ(read_file(box.folder() / "a"), std::string("n\0w", 3));
  EXPECT_EQ(box.output("ls"), "a\n");
}

TEST(Files, WritingThroughALinkKeepsTheLink) {
  const tests::Sandbox box;
  box.output("echo old > a && ln -s a b");
  write_file(box.folder() / "b", "new");
  EXPECT_EQ(box.read("a"), "new");
}

TEST(Files, ErrorsNameTheFileAndTheReason) {
  EXPECT_THAT([] { read_file("/no/such"); }, ThrowsMessage<Error>(HasSubstr("/no/such: No such file")));
  EXPECT_THAT([] { write_file("/dev/full", "x"); }, ThrowsMessage<Error>(HasSubstr("/dev/full: No space")));
}

}  // namespace
}  // namespace perfcast::base
