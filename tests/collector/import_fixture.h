// Imports a file through the command line, and shows what it became.
#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {

class ImportFixture : public testing::Test {
 protected:
  // A line such as "n=1 timeout 2.5" for each run.
  std::string listed(const std::string& flags) const {
    std::string lines;
    const Json all = box.json("perfcast runs --json " + flags);
    for (const auto& run : all["runs"]) {
      for (const auto& [name, value] : run["params"].items())
        lines += fmt::format("{}={} ", name, value.is_string() ? value.get<std::string>() : value.dump());
      lines += run["status"].get<std::string>();
      lines += run["seconds"].is_null() ? "\n" : fmt::format(" {}\n", run["seconds"].get<double>());
    }
    return lines;
  }

  // Of the file f, in a store of its own.
  std::string runs(const std::string& file, const std::string& flags = "") const {
    box.write("f", file);
    box.output("rm -rf s; perfcast import app f --store s " + flags);
    return listed("--store s");
  }

  std::string refusal(const std::string& file, const std::string& flags = "") const {
    box.write("f", file);
    const Outcome outcome = box.run("perfcast import app f " + flags);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_FALSE(exists(box.folder() / ".perfcast"));
    return outcome.err;
  }

  int added(const std::string& arguments) const {
    return box.json("perfcast import app --json " + arguments)["added"];
  }

  Sandbox box;
};

}  // namespace perfcast::tests
