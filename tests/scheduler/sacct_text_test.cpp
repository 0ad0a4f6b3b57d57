// sacct escapes neither its delimiter nor a line break in what users have typed.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "scheduler/logs/job_log.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::scheduler {
namespace {

using testing::ElementsAre;

// "ID USER NAME" for each job, then "REASON@LINE". An @ in the text stands for the times, limit and size.
std::vector<std::string> read_rows(std::string text) {
  text.replace(text.find('@'), 1, "Submit|Start|End|Timelimit|NCPUS");
  for (size_t at = 0; (at = text.find('@')) != std::string::npos;)
    text.replace(at, 1, "100|110|170|01:00:00|4");
  const JobLog log = parse_job_log(text, "log");
  std::vector<std::string> rows;
  rows.reserve(log.jobs.size() + log.skipped.size());
  for (const Job& job : log.jobs) rows.push_back(fmt::format("{} {} {}", job.id, job.user, job.name));
  for (const Skipped& group : log.skipped)
    rows.push_back(fmt::format("{}@{}", group.reason, group.first_line));
  return rows;
}

TEST(SacctText, ALineBreakMayStandInTheFirstAMiddleOrTheLastColumn) {
  EXPECT_THAT(read_rows("JobName|JobID|User|@\na\nb|1|ann|@\nc|2|bo|@\n"),
              ElementsAre("1 ann a\nb", "2 bo c"));
  EXPECT_THAT(read_rows("JobID|JobName|User|@\n1|a\n\nb|c|ann|@\n2|c\n|bo|@\n"),
              ElementsAre("1 ann a\n\nb|c", "2 bo c"));
  EXPECT_THAT(read_rows("JobID|User|@|JobName\n1|ann|@|a\nuser start end\n2|bo|@|c\n\n"),
              ElementsAre("1 ann a\nuser start end", "2 bo c"));
}

TEST(SacctText, SeveralColumnsMayHoldTheDelimiter) {
  EXPECT_THAT(read_rows("JobID|JobName|User|@|SubmitLine|Comment|\n"
                        "1|a|b|ann|@|sbatch --wrap=x |\n tee y|p|q|\n"
                        "2|c|bo|@|sbatch --wrap=x|y||\n"),
              ElementsAre("1 ann a|b", "2 bo c"));
  EXPECT_THAT(read_rows("JobID|User|@|JobName|WorkDir|SubmitLine\n1|ann|@|a|b|/home/ann|sbatch --wrap=x|y\n"),
              ElementsAre("1 ann a|b"));
}

TEST(SacctText, ARowThatCouldBeTwoUsersIsSkippedByName) {
  EXPECT_THAT(read_rows("JobID|JobName|User|Comment|@\n1|a|ann|bo|c|@\n2|a|ann|ls -l | wc -l|@\n"),
              ElementsAre("2 ann a", testing::MatchesRegex("a delimiter in free text.*@2")));
}

TEST(SacctText, ARowThatIsCutShortTakesNoOtherWithIt) {
  EXPECT_THAT(read_rows("JobID|JobName|User|@\n1|a\n2|b|bo|@\n"),
              ElementsAre("2 bo b", "cells that do not match the header@2"));
  EXPECT_THAT(read_rows("JobID|JobName|User|@\n2|b\nc|bo|@\n$ exit\n3|d|cy|@\n"),
              ElementsAre("2 bo b\nc", "3 cy d", "cells that do not match the header@4"));
  EXPECT_THAT(read_rows("JobID|User|@|JobName\n1|ann|@|a\n2|bo|100|1"),
              ElementsAre("1 ann a", "cells that do not match the header@3"));
}

TEST(SacctText, RowsWithWordsForIdsOrWithOddTimesStayApart) {
  EXPECT_THAT(read_rows("JobID|User|@|JobName\nja|ann|@|a\njb|bo|@|b\n"), ElementsAre("ja ann a", "jb bo b"));
  for (const char* text : {"JobID|User|@|JobName\n1|ann|1/2/24|1/2/24|1/2/24|01:00|4|a\n2|bo|@|b\n",
                           "JobName|JobID|User|@\na|1|ann|1/2/24|1/2/24|1/2/24|01:00|4\nb|2|bo|@\n"}) {
    EXPECT_THAT(read_rows(text), ElementsAre("2 bo b", testing::MatchesRegex("a time that is neither.*@2")));
  }
}

TEST(SacctText, FixedWidthCountsALineBreakAsOnePlace) {
  const tests::Sandbox box;
  std::string text;
  const auto row = [&](auto... cells) {
    text += fmt::format(fmt::runtime("{:<6} {:>8} {:>5} {:>6} {:>5} {:>5} {:>9} {:>5} \n"), cells...);
  };
  row("JobID", "JobName", "User", "Submit", "Start", "End", "Timelimit", "NCPUS");
  text += "------ -------- ----- ------ ----- ----- --------- ----- \n";
  row(1, "a\nb", "ann", 100, 110, 170, "01:00:00", 4);
  row(2, "c\n", "bo", 100, 110, 170, "01:00:00", 4);
  row(3, "d", "cy", 100, 110, 170, "01:00:00", 4);
  box.write("log", text);
  const tests::Json result = box.json("perfcast jobs evaluate log --json");
  EXPECT_EQ(result["jobs"], 3);
  EXPECT_EQ(result["skipped"], 0);
}

RC_GTEST_PROP(SacctText, AnyFreeTextLeavesEveryJobItsOwnersAndWhole, ()) {
  const auto free_text = rc::gen::container<std::string>(rc::gen::elementOf(std::string("abc |||\n\n/\"")));
  const std::string end = *rc::gen::element<std::string>("\n", "|\n", "\r\n");
  std::string text = "JobID|JobName|User|Submit|Start|End|Timelimit|NCPUS|State|SubmitLine|Comment" + end;
  const int count = *rc::gen::inRange(1, 6);
  for (int id = 1; id <= count; ++id) {
    text += fmt::format("{0}|{1}|u{0}|100|110|17{0}|01:00:00|4|COMPLETED|{2}|{3}{4}", id, *free_text,
                        *free_text, *free_text, end);
  }
  const JobLog log = parse_job_log(text, "log");
  RC_ASSERT(log.skipped.empty());
  RC_ASSERT(std::ssize(log.jobs) == count);
  for (const Job& job : log.jobs) RC_ASSERT(job.user == "u" + job.id && job.run == 60 + std::stoi(job.id));
}

}  // namespace
}  // namespace perfcast::scheduler
