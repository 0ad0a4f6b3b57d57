// Probes the jobs of timed waits in skip_programs/.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {

// The jobs only wait, so many are probed at once.
class Skipping : public testing::Test {
 protected:
  Skipping() { box.copy("forecast/skip_programs/waits.c"); }

  void probe_all(const std::map<std::string, std::string>& lines) const {
    std::string script;
    for (const auto& [name, line] : lines)
      script +=
          fmt::format("perfcast predict --json --store {0}.store {1} > {0}.json & sleep 0.1\n", name, line);
    box.output(script + "wait");
  }

  void probe_shapes(const std::string& command, const std::vector<std::string>& shapes,
                    const std::string& scale) const {
    std::map<std::string, std::string> lines;
    for (const std::string& shape : shapes) lines[shape] = fmt::format("-- {} {} {}", command, shape, scale);
    probe_all(lines);
    for (const std::string& shape : shapes) expect_whole(shape, truth(shape, scale));
  }

  double truth(const std::string& shape, const std::string& scale) const {
    return std::stod(box.output(fmt::format("./waits {} {} truth", shape, scale)));
  }

  Json said(const std::string& name) const { return Json::parse(box.read(name + ".json")); }

  // Other tests may keep the machine busy.
  std::vector<std::string> caveats(const std::string& name) const {
    std::vector<std::string> all = said(name)["caveats"];
    std::erase_if(all, [](const std::string& caveat) { return caveat.starts_with("the machine was busy"); });
    return all;
  }

  // The margin is for a busy machine; what these tests tell apart differs by far more.
  void expect_whole(const std::string& name, double seconds) const {
    const Json answer = said(name);
    ASSERT_EQ(answer["complete"], true) << name << answer;
    EXPECT_NEAR(answer["seconds"], seconds, 0.25 * seconds) << name << answer;
    EXPECT_GE(answer["request_seconds"], 0.95 * seconds) << name;
    double sum = 0;
    for (const Json& phase : answer["phases"]) sum += phase["seconds"].get<double>();
    EXPECT_LE(sum, answer["seconds"].get<double>() + 1e-6) << name;
    EXPECT_GT(sum, 0.9 * answer["seconds"].get<double>()) << name;
  }

  void expect_at_least(const std::string& name, double most_seconds, const std::string& reason) const {
    const Json answer = said(name);
    EXPECT_EQ(answer["complete"], false) << name << answer;
    EXPECT_LT(answer["seconds"], most_seconds) << name;
    EXPECT_EQ(answer["request"], nullptr) << name;
    EXPECT_EQ(answer["high"], nullptr) << name;
    EXPECT_THAT(answer["doubts"].dump(), testing::HasSubstr(reason)) << name;
  }

  int line_of(const std::string& remark) const {
    return std::stoi(box.output("grep -n \"// " + remark + "\" waits.c"));
  }

  Sandbox box;
};

}  // namespace perfcast::tests
