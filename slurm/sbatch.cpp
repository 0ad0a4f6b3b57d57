#include "slurm/sbatch.h"

#include <re2/re2.h>

#include "base/text.h"
#include "slurm/commands.h"

namespace perfcast::slurm {

JobId call_sbatch(const JobRequest& request) {
  const SbatchOptions options =
      request.options.without({"wait", "quiet", "test-only", "wrap", "help", "usage", "version"})
          .with("parsable");
  std::vector<std::string> words = options.words();
  words.insert(words.begin(), "sbatch");
  if (!request.arguments.empty()) words.emplace_back("/dev/stdin");
  words.insert(words.end(), request.arguments.begin(), request.arguments.end());
  const std::string answer = call_slurm(words, request.script, options.contrary_variables());
  JobId job;
  // A site's filter may print more.
  if (!RE2::PartialMatch(answer, R"((?m)^(\d+)(?:;(\S+))?$)", &job.id, &job.cluster))
    throw SlurmUnreachable("sbatch did not print the job's id");
  return job;
}

std::string sbatch_line(const JobRequest& request, const std::string& script) {
  std::string line;
  for (const std::string& name : request.options.contrary_variables())
    line += (line.empty() ? "env -u " : "-u ") + name + " ";
  line += "sbatch";
  for (const std::string& word : request.options.words()) {
    const size_t equals = word.find('=');
    line += " " + base::shell_word(word.substr(0, equals));
    if (equals != std::string::npos) line += "=" + base::shell_word(word.substr(equals + 1));
  }
  line += " " + base::shell_word(script);
  for (const std::string& word : request.arguments) line += " " + base::shell_word(word);
  return line;
}

}  // namespace perfcast::slurm
