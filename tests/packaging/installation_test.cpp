#include <gmock/gmock.h>

#include "tests/packaging/installed.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

bool lacks(const std::string& program) { return Sandbox().run("command -v " + program).status != 0; }

#ifdef WITH_COMPILERS
TEST_F(Installed, TheMainJobWorksFromAMovedPrefixThroughLinksToItsPrograms) {
  EXPECT_THAT(box.output(there(R"(mkdir links && ln -s "$PREFIX"/bin/* links && PATH=$PWD/links:${PATH#*:} &&
                                  "$SOURCE"/packaging/main_job)")),
              HasSubstr("a job of 60s was predicted at"));
}
#endif

#ifdef WITH_WORKLOADS
TEST_F(Installed, AWorkloadsStudyRunsFromThePrefix) {
  EXPECT_THAT(
      box.output(there(R"(perfcast sweep "$PREFIX"/share/perfcast/workloads/pagerank/sizes.toml --json \
                                  --runs 1 --param ranks=1 --param vertices=20000 --param iterations=100)")),
      HasSubstr(R"("status": "ok")"));
}
#endif

#ifdef AS_RELEASED
TEST_F(Installed, NothingNamesTheSourceTheBuildOrTheFirstPrefix) {
  const Outcome found = box.run(R"(grep -rlF -e "$SOURCE/" -e "$BUILD" -e "$PWD/first" 'new home')");
  EXPECT_EQ(std::tuple(found.status, found.out), std::tuple(1, ""));
}

TEST(DebianPackage, ItDependsOnWhatItLinksAndRunsButNotOnCuda) {
  if (lacks("dpkg-shlibdeps") || lacks("file")) GTEST_SKIP() << "dpkg-dev or file is not installed";
  const Sandbox box;
  box.output("'" CPACK "' --config \"$BUILD\"/CPackConfig.cmake -B .");
  const std::string needs = box.output("dpkg-deb --field perfcast_*.deb Depends Recommends");
  EXPECT_THAT(needs, AllOf(HasSubstr("libxgboost"), HasSubstr("libsqlite3"), HasSubstr("mpi-default-bin"),
                           Not(testing::ContainsRegex("cuda|cublas|cupti|nvidia"))));
  EXPECT_THAT(
      box.output("dpkg-deb --contents perfcast_*.deb"),
      AllOf(HasSubstr("./usr/bin/perfcast\n"), HasSubstr("./usr/lib/perfcast/libperfcast_runtime.so"),
            HasSubstr("./usr/share/man/man1/perfcast.1.gz"), HasSubstr("./usr/share/perfcast/task-prolog")));
}
#endif

TEST_F(Installed, TheModulefileFindsItsPrefixThroughALink) {
  if (lacks("modulecmd")) GTEST_SKIP() << "environment-modules is not installed";
  EXPECT_EQ(
      box.output(
          R"sh(mkdir -p site/perfcast && ln -s "$PWD/new home"/share/modulefiles/perfcast/* site/perfcast
                            eval "$(MODULEPATH=$PWD/site modulecmd bash load perfcast)" && command -v perfcast)sh"),
      (std::filesystem::canonical(box.folder()) / "new home/bin/perfcast\n").string());
}

TEST_F(Installed, TheManualPageHasEveryCommandAndFlagOfTheHelp) {
  if (lacks("man")) GTEST_SKIP() << "man-db is not installed";
  const Outcome page =
      box.run(there(R"(LC_ALL=C MANWIDTH=200 man --warnings -M "$PREFIX"/share/man perfcast)"));
  EXPECT_EQ(page.err, "");
  EXPECT_THAT(page.out, AllOf(HasSubstr("perfcast jobs predict FILE --user"), HasSubstr("--timeout DURATION"),
                              HasSubstr("perfcast predict lulesh -- mpirun -np 8 ./lulesh -s 60")));
  box.write("page", page.out);
  EXPECT_EQ(box.output(R"sh(for name in $(perfcast --help | sed -n 's/^  \([a-z]*\)   .*/\1/p'); do
      grep -q "^ *perfcast $name" page || echo "no $name"
      for flag in $(perfcast "$name" --help | grep -oE '^ +--[a-z-]+'); do
        grep -q -e "^ *$flag\b" page || echo "no $name $flag"
      done; echo -n . >> seen
    done; (($(wc -c < seen) > 10)))sh"),
            "");
}

class Completing : public testing::Test {
 protected:
  Completing() {
    box.write("timings.csv", "n,time\n1,2\n");
    box.output(
        "perfcast import 'heat $(id)' timings.csv && perfcast import lulesh timings.csv --store other");
  }

  // The words of each line after it was typed at the shell's prompt, with a Tab at its end.
  std::string after_tab(const std::string& shell, const std::string& setup) const {
    std::string keys = setup + "\n";
    for (const char* line :
         {"perfcast pred", "perfcast jobs simu", "perfcast predict --confi", "perfcast runs he",
          "perfcast train --store other l", "perfcast jobs simulate --policy=fc", "perfcast import x tim",
          "perfcast runs --store ot", "perfcast run --param n=1 -- cat tim"}) {
      keys += std::string(line) + "\t\001printf '%s|' >> typed \005\n";
    }
    box.write("keys", keys + "exit\n");
    box.output("HOME=$PWD TERM=vt100 timeout 100 script -qc '" + shell + "' /dev/null < keys");
    return box.output(R"(sed 's/perfcast|/\n/g; s,/|,|,' typed)");
  }

  static constexpr const char* completed =
      "\npredict|\njobs|simulate|\npredict|--confidence|\nruns|heat $(id)|\ntrain|--store|other|lulesh|"
      "\njobs|simulate|--policy=fcfs|\nimport|x|timings.csv|\nruns|--store|other|"
      "\nrun|--param|n=1|--|cat|timings.csv|";

  Sandbox box;
};

TEST_F(Completing, BashCompletesCommandsFlagsChoicesAppsAndFiles) {
  EXPECT_EQ(after_tab("bash --norc -i", "source <(perfcast completion bash)"), completed);
}

TEST_F(Completing, ZshDoesToo) {
  if (lacks("zsh")) GTEST_SKIP() << "zsh is not installed";
  EXPECT_EQ(after_tab("zsh -f -i",
                      "bindkey -e; autoload compinit; compinit -uD; source <(perfcast completion zsh)"),
            completed);
}

TEST_F(Completing, FishOffersTheSame) {
  if (lacks("fish")) GTEST_SKIP() << "fish is not installed";
  box.write("ask.fish", R"(perfcast completion fish | source
    for line in 'jobs simu' 'runs he' 'jobs simulate --policy=fc' 'import x tim' 'run -- cat tim'
      complete -C "perfcast $line"
    end)");
  EXPECT_EQ(box.output("HOME=$PWD fish --no-config ask.fish | cut -f 1"),
            "simulate\nheat $(id)\n--policy=fcfs\ntimings.csv\ntimings.csv\n");
}

TEST_F(Completing, RunsAreOfferedAndABrokenOrAbsentStoreOffersNothing) {
  const std::string id = box.json("perfcast show --json").at("id");
  EXPECT_EQ(box.output("perfcast completion -- show ''"), "nothing\n" + id + "\theat $(id)\n");
  EXPECT_EQ(box.output("perfcast completion -- runs --store absent '' && test ! -e absent"), "nothing\n");
  EXPECT_EQ(box.output(R"(find other -type f -exec sh -c 'yes | head -c 5000 > "$0"' {} \;
                          perfcast completion -- runs --store other '' 2>&1)"),
            "nothing\n");
}

}  // namespace
}  // namespace perfcast::tests
