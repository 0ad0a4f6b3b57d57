#include "base/files.h"

#include <gmock/gmock.h>
#include <sys/xattr.h>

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

TEST(Files, WritingThroughALinkToNoFileMakesThatFile) {
  const tests::Sandbox box;
  box.output("ln -s a b");
  write_file(box.folder() / "b", "new");
  EXPECT_EQ(box.read("a"), "new");
}

TEST(Files, AReplacedFileKeepsItsAccessListAndOwner) {
  const tests::Sandbox box;
  const std::string path = box.folder() / "a";
  write_file(path, "old");
  // As setfacl -m u:7:rw leaves a file of mode 600: the mode's group bits are then the list's mask.
  const std::array<uint32_t, 11> list = {2,   0x60001, ~0U, 0x60002, 7,  0x00004,
                                         ~0U, 0x60010, ~0U, 0x00020, ~0U};
  if (setxattr(path.c_str(), "system.posix_acl_access", list.data(), sizeof list, 0) != 0)
    GTEST_SKIP() << "the file system has no access lists";
  const std::string before = box.output("chown 5:6 a; stat -c '%a %u %g' a");
  write_file(path, "new");
  std::array<uint32_t, 11> kept{};
  getxattr(path.c_str(), "system.posix_acl_access", kept.data(), sizeof kept);
  EXPECT_EQ(kept, list);
  EXPECT_EQ(box.output("stat -c '%a %u %g' a"), before);
}

TEST(Files, ADeviceWithoutEndOrAHugeFileIsRefused) {
  const tests::Sandbox box;
  box.output("truncate -s 2G huge");
  EXPECT_THAT([] { read_file("/dev/zero"); }, ThrowsMessage<BadInput>(HasSubstr("more than 64 MiB")));
  EXPECT_THAT([&] { read_file(box.folder() / "huge"); },
              ThrowsMessage<BadInput>(HasSubstr("more than 1024 MiB")));
}

TEST(Files, ErrorsNameTheFileAndTheReason) {
  EXPECT_THAT([] { read_file("/no/such"); }, ThrowsMessage<Error>(HasSubstr("/no/such: No such file")));
  EXPECT_THAT([] { write_file("/dev/full", "x"); }, ThrowsMessage<Error>(HasSubstr("/dev/full: No space")));
}

}  // namespace
}  // namespace perfcast::base
