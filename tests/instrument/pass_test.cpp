#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>
#include <set>
#include <sstream>

#include "tests/support/features.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

std::set<std::string> names_of(const Json& shown, const std::string& kind) {
  std::set<std::string> names;
  for (const auto& feature : shown.at("features")) {
    if (feature.at("kind") == kind) names.insert(feature.at("name").get<std::string>());
  }
  return names;
}

class Pass : public testing::Test {
 protected:
  Json record(const std::string& file, const std::string& flags) const {
    box.output(fmt::format("perfcast-{} {} {} -o job && perfcast run -- ./job 1000",
                           file.ends_with(".c") ? "cc" : "c++", flags, file));
    return box.json("perfcast show --json");
  }

  // Checks the program's "=> KIND N" comments.
  void check(const std::string& file, const std::string& flags) const {
    box.copy("instrument/pass_programs/" + file);
    const Json shown = record(file, flags);
    std::istringstream source(box.read(file));
    int line = 0;
    int checked = 0;
    for (std::string text; std::getline(source, text);) {
      ++line;
      const size_t arrow = text.find("// => ");
      if (arrow == std::string::npos) continue;
      std::string kind;
      double sum = 0;
      std::istringstream(text.substr(arrow + 6)) >> kind >> sum;
      if (kind == "value") {
        EXPECT_THAT(sums_at(shown, kind, line), Contains(sum)) << text;
      } else {
        EXPECT_THAT(sums_at(shown, kind, line), ElementsAre(sum)) << text;
      }
      ++checked;
    }
    EXPECT_GT(checked, 0);
  }

  Sandbox box;
};

class EachLevel : public Pass, public testing::WithParamInterface<const char*> {};

TEST_P(EachLevel, CountsAreThoseOfTheSource) { check("loops.c", GetParam()); }
TEST_P(EachLevel, AnExceptionOutOfALoopLeavesItsCountExact) { check("exceptions.cpp", GetParam()); }
TEST_P(EachLevel, ALongjmpOutOfALoopLeavesItsCountExact) { check("longjmp.c", GetParam()); }
TEST_P(EachLevel, ATemplatesInstancesAreOneFeature) { check("templates.cpp", GetParam()); }
TEST_P(EachLevel, StaticConstructorsAndDestructorsAreCounted) { check("static_objects.cpp", GetParam()); }
TEST_P(EachLevel, OpenMpThreadsLoseNoCount) { check("openmp.c", std::string("-fopenmp ") + GetParam()); }
TEST_P(EachLevel, ThreadsThatEndAndForkedChildrenLoseNoCount) { check("threads_and_forks.c", GetParam()); }

INSTANTIATE_TEST_SUITE_P(Pass, EachLevel,
                         testing::Values("-O0", "-O1 -g", "-O2", "-O3 -march=native", "-Os"));

TEST_F(Pass, FullLtoKeepsTheCounts) { check("loops.c", "-O2 -flto -fuse-ld=lld"); }
TEST_F(Pass, ThinLtoKeepsTheCounts) { check("loops.c", "-O2 -flto=thin -fuse-ld=lld"); }
TEST_F(Pass, AFixedAddressProgramIsCounted) { check("loops.c", "-O2 -fno-pie -no-pie"); }
TEST_F(Pass, AStaticProgramIsCounted) { check("loops.c", "-O2 -static"); }
TEST_F(Pass, ASanitizedProgramIsCounted) { check("loops.c", "-O1 -fsanitize=address,undefined"); }
TEST_F(Pass, ResolversAndAProgramsOwnMallocAreUnharmed) { check("early_code.c", "-O1"); }

TEST_F(Pass, TheProgramDoesTheSameWithAndWithoutTheRuntime) {
  box.copy("instrument/pass_programs/loops.c");
  const std::string expected = box.output("cc loops.c -o job && ./job 1000");
  EXPECT_EQ(box.output("perfcast-cc -O3 loops.c -o job && ./job 1000"), expected);
  EXPECT_EQ(box.output("ls -A"), "job\nloops.c\n");
  EXPECT_EQ(box.output("perfcast run -- ./job 1000"), expected);
}

TEST_F(Pass, VectorisedLoopsStayVectorised) {
  box.write("k.c", R"(void f(float* restrict a, float* b, int n) {
  for (int i = 0; i < n; i++) a[i] += b[i];
  for (int i = 0; i < n; i++) { if (b[i] > 2) a[i] *= 2; else a[i] += 1; }
})");
  EXPECT_EQ(box.output("perfcast-cc -O2 -Rpass=loop-vectorize -c k.c 2>&1 | grep -c 'vectorized loop'"),
            "2\n");
}

TEST_F(Pass, NamesAreReadableAndSurviveEditsAndAnotherLevel) {
  box.copy("instrument/pass_programs/loops.c");
  const Json before = record("loops.c", "-O2");
  EXPECT_EQ(feature_named(before, "loops.c:main:n")["max"], 1000);
  EXPECT_EQ(feature_named(before, "loops.c:main:options.scale")["max"], 125);
  EXPECT_EQ(feature_named(before, "loops.c:main:if(step%3==0)")["sum"], 4);
  EXPECT_EQ(feature_named(before, "loops.c:main:for(step<n/100).bound1")["max"], 10);
  EXPECT_EQ(feature_named(before, "loops.c:scale:for(i<n)")["file"], (box.folder() / "loops.c").string());
  box.output(R"(sed -i '1i\\n\n' loops.c && sed -i 's/ < /   </' loops.c)");
  EXPECT_EQ(names_of(record("loops.c", "-O3 -g"), "loop"), names_of(before, "loop"));
}

TEST_F(Pass, BothSidesOfAnAndAreBounds) {
  box.write("a.c",
            "#include <stdio.h>\n#include <stdlib.h>\nint main(int c, char** v) { int n = atoi(v[1]); double "
            "r = 1, least = 1.0 / n;\n"
            "for (int i = 0; i < n && r > least; i++) { r /= 2; puts(v[0]); } }");
  for (const char* level : {"-O0", "-O2"}) {
    const Json shown = record("a.c", level);
    EXPECT_THAT(sums_at(shown, "value", 4), testing::IsSupersetOf({1000.0, 0.001})) << level;
    EXPECT_THAT(sums_at(shown, "loop", 4), ElementsAre(10)) << level;
  }
}

TEST_F(Pass, ALoopThatTheOptimiserRemovedHasNoFeature) {
  box.write("a.c",
            "int main(int c, char** v) { int sum = 0;\nfor (int i = 0; i < 100 * c; i++) sum += 2;\nreturn "
            "sum != 400; }");
  EXPECT_THAT(sums_at(record("a.c", "-O2"), "loop", 2), ElementsAre());
}

TEST_F(Pass, FilesAndSharedLibrariesAddUp) {
  box.write("shared.h", "static inline void spin(int n) {\n for (volatile int i = 0; i < n; i++) {} }");
  box.write("linked.c", "#include \"shared.h\"\nvoid linked(void) { spin(20); }");
  box.write("sub/loaded.c", "#include \"../shared.h\"\nvoid loaded(void) { spin(300); }");
  box.write("main.c", R"(#include <dlfcn.h>
#include "shared.h"
void linked(void);
int main(void) {
  spin(1);
  linked();
  for (int i = 0; i < 2; i++) {
    void* library = dlopen("./loaded.so", RTLD_NOW);
    ((void (*)(void))dlsym(library, "loaded"))();
    dlclose(library);
  }
})");
  box.output(
      "perfcast-cc -O2 -fPIC -shared -Wl,-z,defs linked.c -o liblinked.so && perfcast-cc -O2 -fPIC -shared "
      "sub/loaded.c -o loaded.so");
  box.output(
      "perfcast-cc -O2 -c main.c && gcc main.o -L. -llinked -Wl,-rpath,. -o job && perfcast run -- ./job");
  EXPECT_EQ(feature_named(box.json("perfcast show --json"), "shared.h:spin:for(i<n)")["sum"], 621);
}

TEST_F(Pass, ALeanBuildHasOnlyTheListedFeatures) {
  box.copy("instrument/pass_programs/loops.c");
  box.write("keep.txt", "loops.c:main:n\r\nloops.c:main:for(step<n/100)\r\n");
  box.output("PERFCAST_KEEP=keep.txt perfcast-cc -O2 loops.c -o job && perfcast run -- ./job 1000");
  const Json shown = box.json("perfcast show --json");
  EXPECT_THAT(names_of(shown, "value"), ElementsAre("loops.c:main:n"));
  EXPECT_THAT(names_of(shown, "loop"), ElementsAre("loops.c:main:for(step<n/100)"));
  EXPECT_THAT(names_of(shown, "branch"), ElementsAre());
  EXPECT_THAT(box.run("PERFCAST_KEEP=none.txt perfcast-cc loops.c").err, HasSubstr("cannot read none.txt"));
}

// Random nests of loops and branches, one a line. Compiled with TRUTH, the program counts them itself.
class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) {}

  std::string text() {
    text_ = R"(#include <stdio.h>
#include <stdlib.h>
#ifdef TRUTH
long counts[9999];
#define HIT counts[__LINE__]++;
#else
#define HIT
#endif
unsigned a[64], sum;
__attribute__((noinline)) void use(unsigned x) { sum = sum * 31 + x; }
)";
    constexpr int functions = 12;
    for (int f = 0; f < functions; ++f) {
      text_ += fmt::format("{} void f{}(int n) {{ int i0 = n;\n",
                           pick(2) ? "static inline" : "__attribute__((noinline))", f);
      block(0);
      text_ += "}\n";
    }
    text_ += "int main(int argc, char** argv) { int n = atoi(argv[1]) / 100;\n";
    for (int f = 0; f < functions; ++f)
      text_ += fmt::format("f{0}(n); f{0}({1}); f{0}(n - {2});\n", f, pick(5), pick(11));
    return text_ + R"(for (int i = 0; i < 64; i++) { HIT use(a[i]); }
printf("%u\n", sum);
#ifdef TRUTH
for (int i = 0; i < 9999; i++) fprintf(stderr, "%ld\n", counts[i]);
#endif
})";
  }

 private:
  unsigned pick(unsigned choices) { return random_() % choices; }

  void block(int depth) {
    for (unsigned left = 1 + pick(3); left > 0; --left) {
      const std::string outer = fmt::format("i{}", depth);
      const std::string i = fmt::format("i{}", depth + 1);
      const std::string bound = std::vector<std::string>{"n", "3", outer, "(int)(a[n & 63] & 7)"}[pick(4)];
      const unsigned choice = depth >= 3 ? 4 + pick(4) : pick(depth == 0 ? 4 : 8);
      if (choice == 0)
        text_ += fmt::format("for (int {0} = 0; {0} < {1}; {0} += {2}) {{ HIT\n", i, bound, 1 + pick(2));
      if (choice == 1)
        text_ +=
            fmt::format("for (int {0} = {1}; {0} > 0 && a[{0} & 63] % 5 != 1; {0}--) {{ HIT\n", i, bound);
      if (choice == 2) text_ += fmt::format("{{ int {0} = 0; while ({0}++ < {1}) {{ HIT\n", i, bound);
      if (choice == 3) text_ += fmt::format("{{ int {} = 0; do {{ HIT\n", i);
      if (choice < 4) block(depth + 1);
      if (choice < 4)
        text_ += choice < 2    ? "}\n"
                 : choice == 2 ? "} }\n"
                               : fmt::format("}} while (++{} < {}); }}\n", i, bound);
      if (choice == 4) text_ += fmt::format("a[{0} & 63] += a[({0} + {1}) & 63] + {1};\n", outer, pick(9));
      if (choice == 5) text_ += fmt::format("if ({} % 3 == {}) {{ HIT use(n); }}\n", outer, pick(3));
      if (choice == 6)
        text_ += fmt::format("if (a[{} & 63] % 7 == 3) {{ HIT a[n & 63]++; {}; }}\n", outer,
                             pick(2) ? "break" : "continue");
      if (choice == 7) text_ += fmt::format("if ({} > {}) {{ HIT sum += a[n & 63]; }}\n", outer, pick(6));
    }
  }

  std::mt19937 random_;
  std::string text_;
};

class RandomLoops : public Pass, public testing::WithParamInterface<int> {};

TEST_P(RandomLoops, EveryCountThatIsReportedIsExact) {
  box.write("random.c", RandomProgram(GetParam()).text());
  const std::string result = box.output("cc -DTRUTH random.c -o truth && ./truth 1000 2> counts");
  std::istringstream lines(box.read("counts"));
  const std::vector<double> truth{std::istream_iterator<double>(lines), {}};
  for (const char* level : {"-O0", "-O2", "-O3"}) {
    const Json shown = record("random.c", std::string("-w ") + level);
    EXPECT_EQ(box.output("./job 1000"), result);
    size_t reported = 0;
    size_t reached = 0;
    for (int line = 1; line < static_cast<int>(truth.size()); ++line) {
      reached += truth[line] > 0;
      for (const char* kind : {"loop", "branch"}) {
        const std::vector<double> sums = sums_at(shown, kind, line);
        EXPECT_THAT(sums, Each(truth[line])) << level << ", " << kind << " at line " << line;
        reported += sums.size();
      }
    }
    EXPECT_GE(reported, level == std::string("-O0") ? reached : reached / 4) << level;
  }
}

INSTANTIATE_TEST_SUITE_P(Pass, RandomLoops, testing::Range(1, 9));

}  // namespace
}  // namespace perfcast::tests
