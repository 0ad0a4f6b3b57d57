// The manual's commands run, its links lead somewhere, and it leaves out no command or flag.
#include <gmock/gmock.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "base/files.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

std::vector<std::string> lines_in(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// Runs its `sh` blocks as one script. A `console` block needs a cluster.
std::string follow_guide(const Sandbox& box, const std::string& name, const std::string& settings = "") {
  return box.output("sed -n '/^```sh$/,/^```$/{/^```/!p}' $SOURCE/docs/guides/" + name +
                    ".md > ../guide.sh && " + settings + " bash -euo pipefail ../guide.sh");
}

#ifdef PERFCAST_HAS_COMPILERS
TEST(Guides, ProfileAndPredict) {
  const Sandbox box;
  EXPECT_THAT(follow_guide(box, "predict"),
              AllOf(HasSubstr("heat.c:11"), HasSubstr("MPI_Allreduce"), HasSubstr("heat will take about")));
  EXPECT_THAT(box.read("timeline.json"), HasSubstr("traceEvents"));
  EXPECT_THAT(box.read("heat.html"), HasSubstr("</html>"));
}
#endif

#ifdef PERFCAST_HAS_PYTHON
TEST(Guides, PyTorch) {
  const Sandbox box;
  // Debian's Python has it.
  EXPECT_THAT(follow_guide(box, "pytorch", "OMP_NUM_THREADS=1 PATH=$BUILD/bin:/usr/bin:$PATH"),
              AllOf(HasSubstr("train will take about"), HasSubstr("train.py:19  1000 iterations"),
                    HasSubstr("waiting for data"), HasSubstr("validate:for(")));
}
#endif

TEST(Guides, Tune) {
  const Sandbox box;
  EXPECT_THAT(follow_guide(box, "tune"), AllOf(HasSubstr("\nbest "), HasSubstr("<- pick")));
  EXPECT_THAT(box.read("xz.t4.json"), HasSubstr("\"threads\""));
}

TEST(Guides, Schedule) {
  const Sandbox box;
  EXPECT_THAT(follow_guide(box, "schedule"), AllOf(HasSubstr("last2"), HasSubstr("EASY++")));
  EXPECT_THAT(box.read("waits.html"), HasSubstr("</html>"));
}

std::vector<fs::path> manual_pages() {
  std::vector<fs::path> pages{source_folder() / "README.md"};
  for (const auto& entry : fs::recursive_directory_iterator(source_folder() / "docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  return pages;
}

std::set<std::string> anchors_in(const fs::path& page) {
  std::set<std::string> anchors;
  for (const std::string& line : lines_in(base::read_file(page))) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const unsigned char letter : line.substr(line.find(' ') + 1)) {
      if (std::isalnum(letter) || letter == '-' || letter == '_')
        anchor += static_cast<char>(std::tolower(letter));
      if (letter == ' ') anchor += '-';
    }
    anchors.insert(anchor);
  }
  return anchors;
}

TEST(Manual, EveryLinkLeadsToAPageAndAHeading) {
  for (const fs::path& page : manual_pages()) {
    const std::string text = base::read_file(page);
    for (size_t at = text.find("]("); at != std::string::npos; at = text.find("](", at + 1)) {
      const std::string link = text.substr(at + 2, text.find(')', at) - at - 2);
      // With a space, it is a lambda's parameters.
      if (link.starts_with("https://") || link.find(' ') != std::string::npos) continue;
      const size_t hash = link.find('#');
      const fs::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
      EXPECT_TRUE(fs::exists(target) &&
                  (hash == std::string::npos || anchors_in(target).contains(link.substr(hash + 1))))
          << page << " links to " << link;
    }
  }
}

TEST(Manual, EveryCommandHasAnExampleAndEveryFlagIsDescribed) {
  std::string manual;
  for (const fs::path& page : manual_pages()) manual += base::read_file(page);
  const std::string reference = base::read_file(source_folder() / "docs/commands.md");
  const Sandbox box;
  const std::vector<std::string> commands = lines_in(box.output(R"(
      names() { perfcast $1 --help | sed -n '/ommands:/,/^$/s/^  \([a-z][a-z-]*\) .*/\1/p'; }
      for name in $(names); do names $name | sed "s/^/$name /" | grep . || echo $name; done)"));
  EXPECT_THAT(commands, testing::IsSupersetOf({"run", "jobs simulate"}));
  for (const std::string& command : commands) {
    EXPECT_NE(reference.find('`' + command), std::string::npos) << command;
    EXPECT_THAT(box.output("perfcast " + command + " --help"), HasSubstr("Example:\n")) << command;
    for (const std::string& flag :
         lines_in(box.output("perfcast " + command + " --help | grep -oe '--[a-z][a-z-]*'")))
      EXPECT_NE(manual.find(flag), std::string::npos) << command << " " << flag;
  }
}

}  // namespace
}  // namespace perfcast::tests
