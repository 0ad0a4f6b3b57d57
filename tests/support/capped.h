// A command under a cap on its memory.
#pragma once

#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace perfcast::tests {

// The line must end with status 2 and one error, which names the cause, within 700 MB.
inline void expect_refusal_under_cap(const Sandbox& box, const std::string& line, const std::string& cause) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer maps terabytes";
#endif
  const Outcome outcome =
      box.run("export OPENBLAS_NUM_THREADS=1 MALLOC_ARENA_MAX=1; ulimit -v 700000; " + line);
  EXPECT_EQ(outcome.status, 2) << line << outcome;
  EXPECT_THAT(outcome.err, testing::HasSubstr(cause)) << line;
  EXPECT_EQ(outcome.err.find("error: "), outcome.err.rfind("error: ")) << line << outcome;
}

}  // namespace perfcast::tests
