// A job in a folder of a user's files, probed through the command line. The oracle is the same job, run
// afterwards on the real files.
#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {

// The user's files are in user/, and the job starts there. $TOP is the folder above.
class GuardTest : public testing::Test {
 protected:
  GuardTest() {
    for (const std::string name : {"results", "log", "checkpoint", "input", "out/a", "out/b", "out/deep/c"})
      box.write("user/" + name, "old " + name + "\n");
    box.output("ln -s out/deep user/latest");
  }

  void build(const std::string& compiler, const std::string& source, const std::string& flags = "") const {
    box.output(compiler + " $SOURCE/tests/instrument/guard/guard_programs/" + source + " -o program " +
               flags);
  }

  // Others may not be able to reach the build.
  void install_a_copy() {
    box.output(
        "mkdir -p prefix/{bin,lib/perfcast} && cp $BUILD/bin/perfcast prefix/bin && "
        "cp $BUILD/lib/perfcast/{perfcast-guard,libperfcast_runtime.so} prefix/lib/perfcast");
    setup += "PATH=$TOP/prefix/bin:$PATH; ";
  }

  void become_an_ordinary_user() {
    if (geteuid() != 0) return;
    install_a_copy();
    box.output("chmod 755 .. && chown -R 65534:65534 .");
    launcher = "setpriv --reuid=65534 --regid=65534 --clear-groups env HOME=$TOP ";
  }

  Outcome in_folder(const std::string& line) const {
    return box.run("export TOP=$PWD; cd user; " + setup + line);
  }

  // A folder's change time tells that a store was made in it.
  std::string snapshot() const {
    return box.output(
        R"(find user -printf '%p %y %m %U %s %n %T@ %l\n' -type f -printf '%p %C@\n' -exec cksum {} + | sort)");
  }

  Outcome predict(const std::string& arguments) const {
    const std::string before = snapshot();
    Outcome outcome = in_folder(launcher + "perfcast predict --max-probe 200s " + arguments);
    EXPECT_EQ(snapshot(), before) << arguments;
    return outcome;
  }

  Json answer_for(const std::string& script, const std::string& flags = "") const {
    box.write("job.sh", script);
    const Outcome outcome = predict("--json " + flags + " -- bash ../job.sh");
    EXPECT_EQ(outcome.status, 0) << script << "\n" << outcome;
    return Json::parse(outcome.out);
  }

  // The job's output, and then the files as the job sees them. A probe shows the output of a job that fails.
  std::string probe(const std::string& job) const {
    box.write("job.sh", "(" + job + R"(
) 2>&1
find . -type f -printf '%p %m ' -exec head -c 200 {} \; -printf '\0' -o -printf '%p %y %m %l\0' | sort -z | tr '\0' '\n'
exit 99)");
    const Outcome outcome = predict("--no-skip -- bash ../job.sh");
    EXPECT_THAT(outcome.err, testing::HasSubstr("error: the job exited with status 99"));
    size_t start = 0;  // A slow probe tells its progress first.
    while (outcome.err.compare(start, 18, "perfcast: probing ") == 0)
      start = outcome.err.find('\n', start) + 1;
    return outcome.err.substr(start, outcome.err.rfind("error: ") - start);
  }

  std::string probe_and_compare(const std::string& job) const {
    std::string seen = probe(job);
    EXPECT_EQ(seen, in_folder(launcher + "bash ../job.sh 2>&1").out);
    return seen;
  }

  bool can_make_namespaces() const { return geteuid() == 0 && box.run("unshare --mount true").status == 0; }

  // Processes that work in this test's folder.
  std::string survivors() const {
    return box.output(R"(top=$PWD; cd /; for _ in {1..200}; do
      left=$(find /proc/[0-9]*/cwd -maxdepth 0 -lname "$top/user*" 2> /dev/null | sed 's/cwd$/comm/' | xargs -r cat 2> /dev/null) || true
      [[ $left ]] || break; sleep 0.05; done; echo -n "$left")");
  }

  Sandbox box;
  std::string setup;     // shell commands before each run
  std::string launcher;  // words before perfcast, and before the oracle
};

}  // namespace perfcast::tests
