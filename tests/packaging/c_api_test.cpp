#include <gmock/gmock.h>

#include "tests/packaging/installed.h"
#include "tests/support/json.h"

namespace perfcast::tests {
namespace {

using CApi = Installed;

TEST_F(CApi, AProgramBuiltWithCMakeOrPkgConfigGetsTheCommandsNumbersInAnyLocale) {
  box.copy("packaging/install_programs");
  box.output("bash install_programs/train.sh");
  const Json app =
      box.json("perfcast predict app --param n=12.5 --param layout=rows --confidence 0.8 --json");
  const Json job =
      box.json("perfcast jobs predict site.jobs --user 3 --procs 4 --request 2h --confidence 0.8 --json");
  const Json expected = {"app on here: layout n 1",
                         {app["seconds"], app["low"], app["high"], app["request_seconds"], false},
                         {job["seconds"], job["low"], job["high"], job["request_seconds"], false},
                         box.output("perfcast --version")};

  box.output(there("'" CMAKE
                   R"(' -S install_programs -B by_cmake -DCMAKE_PREFIX_PATH="$PREFIX" && make -C by_cmake)"));
  const Outcome outcome = box.run("LC_ALL=C by_cmake/embed");
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(Json::parse(outcome.out), expected);

  box.output(
      R"(mv 'new home' third && cc -std=c99 -pedantic -Wall -Wextra -Werror install_programs/embed.c -o embed \
                $(PKG_CONFIG_PATH=third/)" LIBDIR "/pkgconfig pkg-config --cflags --libs perfcast)");
  if (box.run("localedef -i de_DE -f ISO-8859-1 ./de_DE").status != 0)
    GTEST_SKIP() << "locales is not installed";
  EXPECT_EQ(box.json("LOCPATH=$PWD LC_ALL=de_DE LD_LIBRARY_PATH=third/" LIBDIR " ./embed"), expected);
}

TEST_F(CApi, TheLibraryExportsJustWhatTheHeaderDeclares) {
  const std::string declared =
      box.output(there(R"(grep -oP 'perfcast_\w+(?=\()' "$PREFIX"/include/perfcast.h | sort)"));
  EXPECT_THAT(declared, testing::HasSubstr("perfcast_predict\n"));
  EXPECT_EQ(
      box.output(there("nm -D --defined-only \"$PREFIX\"/" LIBDIR
                       "/libperfcast.so | awk '$2 != \"A\" { sub(/@.*/, \"\", $3); print $3 }' | sort")),
      declared);
}

}  // namespace
}  // namespace perfcast::tests
