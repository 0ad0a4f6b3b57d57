#include "collector/command/secrets.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <iterator>
#include <numeric>
#include <sstream>

#include "base/text.h"

namespace perfcast::tests {
namespace {

using Words = std::vector<std::string>;

Words masked_words(const Words& words) {
  base::Run run{.command = words};
  collector::mask_secrets(run);
  return run.command;
}

std::string with_secret(std::string form, const std::string& secret) {
  return form.replace(form.find('%'), 1, secret);
}

Words split_at_spaces(const std::string& line) {
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

TEST(Secrets, TheUsualSpellingsAreMaskedAsWordsAndInShellLines) {
  for (const std::string form : {"a --token % b",
                                 "a --api-key=% b",
                                 "a --hf_token % b",
                                 "a --authToken=% b",
                                 "a -password % b",
                                 "a --pass % b",
                                 "env DB_PASSWORD_PROD=% a",
                                 "env TOKEN_PROD=% a",
                                 "a me:%@tcp(host:3306)/db",
                                 "a --pw=% b",
                                 "env HF_TOKEN=% a",
                                 "env PGPASSWORD=% a",
                                 "env AWS_SECRET_ACCESS_KEY=% a",
                                 "env WANDB_API_KEY=% a",
                                 "env MYSQL_PWD=% a",
                                 "env DB_PASS=% a",
                                 "env API_KEY_2=% a",
                                 "a -Ddb.password=% b",
                                 "a +logger.api_key=% b",
                                 "a --client-secret % b",
                                 "srun --export=ALL,HF_TOKEN=% a",
                                 "a https://me:%@host/data",
                                 "a postgres://:%@host:5432/db",
                                 "a https://host/f?n=1&token=%&m=2",
                                 "a https://host/f?sv=1&sig=%",
                                 "a s3://b/f?X-Amz-Signature=%&x=1",
                                 "curl -s -u me:% host",
                                 "mysql -u me -p% db",
                                 "sshpass -p % ssh host",
                                 "docker login -u me -p % host",
                                 "wandb login %",
                                 "aws configure set aws_secret_access_key %"}) {
    const std::string line = with_secret(form, "hunter2");
    const std::string shown = with_secret(form, "***");
    EXPECT_EQ(masked_words(split_at_spaces(line)), split_at_spaces(shown));
    EXPECT_EQ(masked_words({"sh", "-c", line}).back(), shown);
  }
}

TEST(Secrets, QuotesHeadersAndJsonKeepTheirShape) {
  for (const std::string form :
       {"curl -H 'Authorization: Bearer %' host", "curl -H \"authorization: Basic %\" host",
        "curl -H 'X-Api-Key: %' host", "curl -H 'Cookie: %' host", "a --password '%' b",
        "a --password=\"%\"; b", "TOKEN=% a && b", "export TOKEN='%'; a",
        R"(a --config '{"api_key": "%", "n": 3}')", R"(a "{\"password\":\"%\"}")", "a --token \\\n  % b",
        "python -c 'login(token=\"%\")'", "a 'Server=db;Pwd=%;Port=1'"}) {
    EXPECT_EQ(masked_words({"sh", "-c", with_secret(form, "hunter2")}).back(), with_secret(form, "***"));
  }
  EXPECT_EQ(masked_words({"a", "https://me:p@ss:w@host/x@y"}).back(), "https://me:***@host/x@y");
  EXPECT_EQ(masked_words({"a", "s3://id:ab/cd+e@bucket"}).back(), "s3://id:***@bucket");
}

TEST(Secrets, WellKnownTokensAreMaskedAnywhere) {
  const std::string body = "Zq8xW3vB7nM1kL5jH9gF2dS6aP4oI0uYtRe1";
  for (const std::string prefix :
       {"hf_", "ghp_", "github_pat_11", "glpat-", "sk-", "sk-proj-", "xoxb-", "AKIA", "eyJ"})
    EXPECT_EQ(masked_words({"a", prefix + body, "b"}), Words({"a", "***", "b"})) << prefix;
  EXPECT_EQ(masked_words({"https://" + body + "@host/r"}), Words({"https://***@host/r"}));
  EXPECT_EQ(masked_words({"--key", body}), Words({"--key", "***"}));
}

TEST(Secrets, OtherArgumentsStayReadable) {
  for (const std::string line :
       {"a --max-tokens 512 --tokenizer bert-base --max_new_tokens=128000 --tokens-per-batch 4096",
        "a --eos-token </s> --pad_token [PAD] --max-token 1000000 --token 3 --use-auth-token true",
        "a --token-file /home/me/token --password-stdin b --no-password db --use_auth_token --fast",
        "env TOKENIZERS_PARALLELISM=false PWD=/home MAX_TOKENS=9 a",
        "sort --key=2,3 -k 1 --cache-key layer-3", "ffmpeg -pass 2 -passlogfile log",
        "opt -passes=inline --pass=unroll", "srun -p gpu mkdir -p out",
        "docker run -u 1000:1000 -p 80:80 img", "a ssh://git@host/r https://host:8080/a@b?n=1&keys=2",
        "a sk-learn-baseline-experiment hf_transformers_cache_folder 3f9c02aa3f9c02aa3f9c02aa3f9c02aa",
        "a --token $HF_TOKEN --password ${PASS} --secret $(cat f)",
        "a --pwd /tmp --token_type_ids abc123 --token-dropout 0.1 --batch_token 131072 --pass forward",
        "a --monkey=3 --author me --signal 9"}) {
    EXPECT_EQ(masked_words(split_at_spaces(line)), split_at_spaces(line));
    EXPECT_EQ(masked_words({"sh", "-c", line}).back(), line);
  }
}

TEST(Secrets, OneThatIsNamedOnceIsMaskedEverywhere) {
  base::Run run{.params = {{"token", "hunter2"}, {"t", "sesame1"}, {"max_tokens", "512"}},
                .command = {"a", "hunter2", "", "--password", "sesame1"}};
  collector::mask_secrets(run);
  EXPECT_EQ(run.command, Words({"a", "***", "", "--password", "***"}));
  EXPECT_EQ(run.params, (base::Params{{"token", "***"}, {"t", "***"}, {"max_tokens", "512"}}));
}

TEST(Secrets, APasswordOfAnyLettersIsMaskedWhole) {
  EXPECT_TRUE(rc::check([] {
    const std::string secret =
        "Q" + *rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab1 '\"\\;&$=@:/#\xff"))) +
        "Z";
    RC_ASSERT(masked_words({"a", "--password", secret, "b"}) == Words({"a", "--password", "***", "b"}));
    RC_ASSERT(masked_words({"a", "--password=" + secret, "b"}) == Words({"a", "--password=***", "b"}));
    const std::string line =
        masked_words({"sh", "-c", "a --password " + base::shell_word(secret) + " b"}).back();
    RC_ASSERT(line == "a --password *** b" || line == "a --password '***' b");
  }));
}

TEST(Secrets, MaskingNeverJoinsOrSplitsWords) {
  EXPECT_TRUE(rc::check([] {
    const Words parts = {"--token", "TOKEN", "=", " ", "'",       "\"", "\\",
                         "://",     ":",     "@", "x", "hunter2", "-c"};
    Words words = *rc::gen::container<Words>(rc::gen::map(
        rc::gen::resize(6, rc::gen::container<Words>(rc::gen::elementOf(parts))),
        [](const Words& some) { return std::accumulate(some.begin(), some.end(), std::string()); }));
    RC_ASSERT(masked_words(words).size() == words.size());
  }));
}

}  // namespace
}  // namespace perfcast::tests
