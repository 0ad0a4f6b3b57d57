// What all workloads do with the files that they read and write.
#include <gmock/gmock.h>

#include "tests/support/capped.h"
#include "tests/workloads/quick_mpi.h"

namespace perfcast::workloads {
namespace {

using testing::HasSubstr;

// The file that the command writes as `out`, given these rows as `in`.
std::string result_of(const std::string& command, const std::string& rows) {
  const tests::Sandbox box;
  box.write("in", rows);
  const tests::Outcome outcome = box.run(quickly(command));
  return outcome.status == 0 ? box.read("out") : outcome.err;
}

TEST(WorkloadFiles, LibsvmValuesMayBePaddedWithBlanks) {
  for (const char* command : {"cgc-svm --train in --save out", "paramserver --train in --out out"}) {
    const std::string tight = result_of(command, "0 1:1 3:0.5\n1 2:0.25 3:1\n0 1:0.75\n1 2:1\n");
    ASSERT_THAT(tight, testing::Not(HasSubstr("error")));
    EXPECT_EQ(result_of(command, "0  1:1.00  3: .50\n1 qid: 4 2:  .25  3:1.00\n0  1:\t.75\n1  2:1.00\n"),
              tight);
    EXPECT_THAT(result_of(command, "0 1:1\n1 2: 3:1\n"), HasSubstr("in:2: '2:' has no value"));
    EXPECT_THAT(result_of(command, "0 1:1\n1 2:\n"), HasSubstr("in:2: '2:' has no value"));
  }
}

TEST(WorkloadFiles, AnIdIsNeverCutAtItsMarkOfThousands) {
  const std::string command = "paramserver --model factorisation --max-iterations 3 --train in --out out";
  const std::string plain = result_of(command, "1002,7,3.5\n5,1234567,4\n");
  ASSERT_THAT(plain, HasSubstr(" 1002 "));
  for (const char* rows : {"\"1,002\",7,3.5\n5,\"1,234,567\",4\n", "1,002;7;3.5\n5;1'234'567;4\n",
                           "1,002\t7\t3.5\n5\t1,234,567\t4\n", "\"1 002\" 7 3.5\n5 1,234,567 4\n"}) {
    EXPECT_EQ(result_of(command, rows), plain) << rows;
  }
  for (const auto& [rows, cause] : {std::pair{"5,7,4\n1,002,7,3.5\n", "mark of thousands"},
                                    {"1,002,7,3.5\n1,003,7,4\n", "mark of thousands"},
                                    {"1 002 7 3.5\n5 7 4\n", "mark of thousands"},
                                    {"\"1,02\",7,3.5\n", "the user '1,02' is not a whole number"},
                                    {"1,7,\"3,5\"\n", "the value '3,5' is not a number"},
                                    {"1\t\t4\t978\n", "the item '' is not"}}) {
    EXPECT_THAT(result_of(command, rows), HasSubstr(cause));
  }
  EXPECT_EQ(result_of(command, "user,item,rating\n196,242,3,881250949\n"), result_of(command, "196,242,3\n"));
  const std::string graph = "pagerank --graph in --out out";
  EXPECT_EQ(result_of(graph, "\"1,002\",\"7\"\n"), result_of(graph, "1002 7\n"));
  EXPECT_THAT(result_of(graph, "1,002,7\n"), HasSubstr("is not an edge"));
}

TEST(WorkloadFiles, AnOutputKeepsItsModeAndSparesOtherFiles) {
  const tests::Sandbox box;
  EXPECT_EQ(
      box.output(quickly("umask 022; echo mine | tee out.part > out; chmod 600 out; "
                         "pagerank --vertices 5 --out out > /dev/null; stat -c %a out; cat out.part; ls")),
      "600\nmine\nout\nout.part\n");
  box.output("echo 1 2 > edges; ln edges hard; printf 'SQLite format 3\\0' > runs.db");
  EXPECT_THAT(box.run(quickly("pagerank --graph - --out hard < edges")).err, HasSubstr("hard is an input"));
  EXPECT_THAT(box.run(quickly("pagerank --graph edges --out runs.db")).err, HasSubstr("it is a database"));
}

TEST(WorkloadFiles, InputWithoutEndIsRefusedUnderACapOnMemory) {
  const tests::Sandbox box;
  for (const std::string reader :
       {"pagerank --graph -", "paramserver --train -", "cgc-svm --model - --test x", "splz build - --out x",
        "bsp-density --train -"}) {
    tests::expect_refusal_under_cap(box, quickly("yes | tr -d '\\n' | " + reader), "longer than");
    tests::expect_refusal_under_cap(box, quickly("yes '' | " + reader), "nothing that can be used");
  }
  tests::expect_refusal_under_cap(box, quickly("yes 1,2 | bsp-density --train -"),
                                  "does not fit in the memory");
  tests::expect_refusal_under_cap(box, quickly("pagerank --vertices 2e7"), "ulimit -v");
}

}  // namespace
}  // namespace perfcast::workloads
