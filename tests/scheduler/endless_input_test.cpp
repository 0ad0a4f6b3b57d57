// Input without end, under a cap on memory.
#include <gmock/gmock.h>

#include "tests/support/capped.h"

namespace perfcast::tests {
namespace {

constexpr const char* swf_row = "1 0 0 10 1 -1 -1 1 100 -1 1 1 -1 -1 -1 -1 -1 -1";

TEST(EndlessInput, AJobLogIsRefusedWithItsCause) {
  const Sandbox box;
  const std::string header = "echo 'JobID|User|Submit|Start|End|Timelimit|NCPUS|JobName'; ";
  for (const auto& [source, cause] : std::initializer_list<std::pair<std::string, const char*>>{
           {"cat /dev/zero", "longer than 1 MiB"},
           {"gzip -1 < /dev/zero", "longer than 1 MiB"},
           {"yes ''", "longer than 16 MiB"},
           {"yes ';'", "nothing that can be used"},
           {header + "yes ''", "nothing that can be used"},
           {R"(printf '{"jobs": [{"name": "'; yes x | tr -d '\n')", "longer than 16 MiB"},
           {header + "yes \"1|ann|100|110|170|01:00:00|4|$(printf %0100000d 0)\"", "fit in memory"}}) {
    expect_refusal_under_cap(box, "(" + source + ") | perfcast jobs evaluate -", cause);
  }
}

TEST(EndlessInput, AJobModelIsReadNoFurtherThanItAnnounces) {
  const Sandbox box;
  box.write("log", swf_row);
  box.output("perfcast jobs train log --out model");
  const std::string predict = " | perfcast jobs predict - --user 1 --procs 1 --request 1h";
  expect_refusal_under_cap(box, "cat /dev/zero" + predict, "not a job model");
  expect_refusal_under_cap(box, "cat model /dev/zero" + predict, "damaged");
  expect_refusal_under_cap(box, "(head -1 model; yes)" + predict, "damaged");
  expect_refusal_under_cap(box, "(printf 'perfcast job model '; cat /dev/zero)" + predict, "damaged");
}

TEST(EndlessInput, AStudyIsRefusedWithItsCause) {
  const Sandbox box;
  expect_refusal_under_cap(box, "perfcast sweep /dev/zero", "longer than 1 MiB");
  expect_refusal_under_cap(box, "yes '' | perfcast sweep -", "a study may have");
  expect_refusal_under_cap(box, "(echo '{'; yes '') | perfcast convert -", "the limit");
}

}  // namespace
}  // namespace perfcast::tests
