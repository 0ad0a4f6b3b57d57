// Planted secrets reach the jobs, and neither the store nor any output.
#include <gmock/gmock.h>

#include "study/journal/keyed_hash.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Leaks : public testing::Test {
 protected:
  Leaks() {
    box.write("work/s.toml", R"toml(
build = "echo --token PLANTED-build | tee -a $GOT"
command = """echo {n} $HF_TOKEN --api-key=PLANTED-line {url} --password {word} {secret} --max-tokens 512 \
             $PERFCAST_TRIAL_SECRETS | tee -a $GOT"""
check = "test -n 'Authorization: Bearer PLANTED-check'"
constraints = ["url != 'https://me:PLANTED-c@host'"]
[parameters]
n = [1, 2, 3, 4]
url = ["https://me:PLANTED-a@host", "https://me:PLANTED-b@host", "https://me:PLANTED-c@host"]
[env]
HF_TOKEN = "PLANTED-env"
)toml");
  }

  static std::string study(const std::string& command, const std::string& flags) {
    return "GOT=$PWD/got perfcast " + command +
           " work/s.toml --param word=PLANTED-word --param secret=PLANTED-param " + flags;
  }

  // What each command that reads the store prints or writes.
  void show_everything(const std::string& app) const {
    box.output("app=" + app + R"sh(; mkdir -p shown; exec > shown/text 2>&1
perfcast runs; perfcast runs --json; perfcast export $app; perfcast report $app -o shown/report.html
perfcast merge .perfcast --store shown/copy
ids=($(perfcast runs $app --json | grep -o '"id": "[^"]*' | cut -c8-))
for id in ${ids[0]} ${ids[-1]}; do perfcast show $id --all --trace shown/$id.json; perfcast show $id --json; done
perfcast diff ${ids[0]} ${ids[-1]}; perfcast diff ${ids[0]} ${ids[-1]} --json)sh");
  }

  std::string leaks_in(const std::string& places) const { return box.run("grep -ral PLANTED " + places).out; }

  Sandbox box;
};

TEST_F(Leaks, ARunGetsItsSecretsAndKeepsNone) {
  box.write("job.sh",
            "echo \"$HF_TOKEN $*\" >> got; cp -r .perfcast/running during; perfcast watch --json > watched");
  box.output(R"(for n in 1 2; do perfcast run --app job --param api_key=PLANTED-1 --param n=$n -- \
env HF_TOKEN=PLANTED-2 sh job.sh --token PLANTED-3 'https://me:PLANTED-4@h/?key=PLANTED-5' --tokenizer bert; done)");
  EXPECT_THAT(box.read("got"),
              HasSubstr("PLANTED-2 --token PLANTED-3 https://me:PLANTED-4@h/?key=PLANTED-5"));
  EXPECT_EQ(leaks_in(".perfcast during watched"), "");
  show_everything("job");
  EXPECT_EQ(leaks_in(".perfcast shown"), "");
  EXPECT_THAT(box.read("shown/text"), HasSubstr("--token *** https://me:***@h/?key=*** --tokenizer bert"));
}

TEST_F(Leaks, AStudysTrialsGetItsSecretsAlsoWhenResumed) {
  box.output("exec > said 2>&1\n" + study("sweep", "--dry-run\n") + study("sweep", "--runs 3\n") +
             study("sweep", "--parallel 2 --json\n") + "cp got swept\n" + study("tune", "\n") +
             study("learn", ""));
  EXPECT_EQ(
      box.output("grep -c '^[1-4] PLANTED-env --api-key=PLANTED-line https://me:PLANTED-[ab]@host --password "
                 "PLANTED-word PLANTED-param --max-tokens 512$' swept; grep ^[1-4] swept | sort -u | wc -l"),
      "8\n8\n");
  EXPECT_THAT(box.read("got"), HasSubstr("--token PLANTED-build"));
  show_everything("s");
  EXPECT_EQ(leaks_in(".perfcast shown said"), "");
  EXPECT_THAT(box.read("said"), AllOf(HasSubstr("--max-tokens 512"), HasSubstr("Resuming after 3")));
  EXPECT_THAT(box.run("rm .perfcast/studies/*/1/outcome.json; perfcast trial .perfcast/studies/*/1").err,
              HasSubstr("needs its study's secrets"));
}

TEST_F(Leaks, AStudyIsKnownByAHashUnderItsStoresKey) {
  const auto sweep = [&](const std::string& line) {
    return box.run(study("sweep", "--runs 1 " + line)).err.find("Resuming") != std::string::npos;
  };
  EXPECT_FALSE(sweep("--store one"));
  EXPECT_TRUE(sweep("--store one"));
  const std::string name = box.output("ls one/studies; mv one two");
  EXPECT_FALSE(sweep("--store one"));
  EXPECT_NE(box.output("ls one/studies"), name);
  EXPECT_EQ(box.output("stat -c %a one/key.*"), "600\n");
  for (const std::string change : {"s/PLANTED-env/other-env/", "s/PLANTED-[ab]/&2/g"}) {
    box.output("sed -i '" + change + "' work/s.toml");
    EXPECT_FALSE(sweep("--store one")) << change;
  }
}

// The last is the paper's own example.
TEST(KeyedHash, GivesSipHashsReferenceValues) {
  const study::HashKey key = {0x0706050403020100, 0x0F0E0D0C0B0A0908};
  const std::string bytes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};
  EXPECT_EQ(study::keyed_hash(key, ""), 0x726FDB47DD0E0E31);
  EXPECT_EQ(study::keyed_hash(key, bytes.substr(0, 8)), 0x93F5F5799A932462);
  EXPECT_EQ(study::keyed_hash(key, bytes), 0xA129CA6149BE45E5);
}

TEST_F(Leaks, AnOldStoreShowsNoneAndItsStudyResumes) {
  box.output(
      "cp -r \"$SOURCE\"/tests/study/with_secrets/store .perfcast; cp "
      "\"$SOURCE\"/tests/study/with_secrets/old.toml .");
  ASSERT_THAT(leaks_in(".perfcast"),
              AllOf(HasSubstr("runs.db"), HasSubstr("run.json"), HasSubstr("order.json")));
  show_everything("old");
  box.output("perfcast sweep old.toml --machine first --param api_key=PLANTED-param --json > said 2>&1");
  EXPECT_EQ(leaks_in("shown said"), "");
  EXPECT_EQ(box.read("got"), "3 PLANTED-env --token PLANTED-line PLANTED-param\n");
}

}  // namespace
}  // namespace perfcast::tests
