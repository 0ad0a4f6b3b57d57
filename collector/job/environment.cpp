// Slurm and MPICH hand the whole environment to other nodes; Open MPI's mpirun does not. Its fork agent, a
// command put before each rank's own, sets the variables there. The alternatives harm jobs: mca_base_env_list
// aborts one that uses -x, and a tune file replaces the node's LD_LIBRARY_PATH and yields to -x LD_PRELOAD.
#include "collector/job/environment.h"
#include "base/process.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <regex>
#include <string_view>

#include "base/files.h"
#include "base/text.h"
#include "instrument/trace/environment.h"
#include "instrument/trace/guard_protocol.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;
using JobVariables = std::map<std::string, std::string>;

constexpr const char* agent_variable = "OMPI_MCA_orte_fork_agent";
constexpr const char* prrte_agent_variable = "PRTE_MCA_odls_base_exec_agent";  // of Open MPI 5

// The agent has to work on a node that has none of our files, so it carries its script. mpirun splits it at
// spaces, and on the way to another node, but not to its own, a login shell reads it inside double quotes.
// Hence tabs, and a script in octal escapes that an alias runs without a dollar sign.
constexpr std::string_view agent_head =
    "/bin/bash --norc -p -c shopt\t-s\texpand_aliases;printf\t-v\t'BASH_ALIASES[rank]'\t'";
constexpr std::string_view agent_tail = "';eval\trank perfcast-rank";

// mpirun also finds a bare name in the folder of --path and in the working folder.
constexpr std::string_view start_rank =
    R"([[ $1 == */* ]] && exec -- "$@"; )"
    R"sh(exec -a "$1" -- "$(PATH=${OMPI_exec_path:+$OMPI_exec_path:}$PATH:. type -P -- "$1")" "${@:2}")sh";

std::string octal_escaped(std::string_view text) {
  std::string escaped;
  for (const unsigned char byte : text) {
    const bool plain = byte < 128 && (std::isalnum(byte) || byte == '/' || byte == '_' || byte == '.');
    escaped += plain ? std::string(1, byte) : fmt::format("\\{:03o}", byte);
  }
  return escaped;
}

// The guard puts itself before the daemon that mpirun starts through ssh or srun. Under PBS and LSF a library
// starts that daemon, and then only the agent can bring the guard.
std::string guard_script(const fs::path& folder, const fs::path& guard) {
  return fmt::format(R"([[ -e {0} ]] || set -- {1} {2} -- "$@"; )", trace::guard::presence_path,
                     base::shell_word(guard.string()), base::shell_word(folder.string()));
}

std::string rank_script(const fs::path& folder, const JobVariables& settings) {
  std::string script =
      fmt::format("if [[ -d {} && -r {} ]]; then :; ", base::shell_word(fs::absolute(folder).string()),
                  base::shell_word((base::library_folder() / trace::runtime_library).string()));
  for (const auto& [name, head] : list_heads()) {
    script += fmt::format("[[ ${0} == {1}* ]] || export {0}={1}\"${{{0}:+:${0}}}\"; ", name,
                          base::shell_word(head));
  }
  for (const auto& [name, value] : settings)
    script += fmt::format("export {}={}; ", name, base::shell_word(value));
  for (const auto& [name, value] : default_settings())
    script += fmt::format("[[ ${0} ]] || export {0}={1}; ", name, base::shell_word(value));
  return script + "fi; ";
}

// The fork agent that the job would have had without us.
std::string users_agent() {
  if (std::string agent = base::variable_text(agent_variable); !agent.empty()) {
    const size_t tail = agent.find(agent_tail);  // Ours, when one perfcast runs inside another.
    return tail == std::string::npos ? agent : agent.erase(0, tail + agent_tail.size() + 1);
  }
  std::string agent;
  std::ifstream parameters(base::variable_text("HOME") + "/.openmpi/mca-params.conf");
  for (std::string line; std::getline(parameters, line);) {
    static const std::regex setting(R"(\s*orte_fork_agent\s*=\s*(.*\S)\s*)");
    if (std::smatch match; std::regex_match(line, match, setting)) agent = match[1];
  }
  return agent;
}

}  // namespace

JobVariables list_heads() {
  JobVariables heads{{"ASAN_OPTIONS", trace::asan_option}};
  // A full path outlasts a script that resets LD_LIBRARY_PATH, but LD_PRELOAD cannot hold a space.
  fs::path prefix = base::library_folder();
  if (prefix.string().find(' ') != std::string::npos) {
    heads["LD_LIBRARY_PATH"] = prefix;
    prefix.clear();
  }
  heads["LD_PRELOAD"] = prefix / trace::runtime_library;
  return heads;
}

JobVariables default_settings() {
  JobVariables defaults;
  for (const char* name : {trace::cupti_variable, trace::python_variable}) {
    if (const std::string value = base::variable_text(name); !value.empty()) defaults[name] = value;
  }
  const std::string cupti = base::variable_text(trace::cupti_variable);
  const fs::path injection = base::library_folder() / trace::injection_library;
  if (cupti != "none" && fs::exists(injection)) defaults[trace::injection_variable] = injection;
  return defaults;
}

JobVariables job_environment(const fs::path& folder, const JobVariables& settings, const fs::path& guard) {
  JobVariables variables = settings;
  for (const auto& [name, head] : list_heads()) {
    const std::string rest = base::variable_text(name);
    variables[name] = rest.empty() ? head : fmt::format("{}:{}", head, rest);
  }
  for (const auto& [name, value] : default_settings()) {
    if (base::variable_text(name).empty()) variables[name] = value;
  }
  const std::string script =
      octal_escaped(rank_script(folder, settings) + (guard.empty() ? "" : guard_script(folder, guard)) +
                    std::string(start_rank));
  const auto agent_before = [&](const std::string& next) {
    return fmt::format("{}{}{}{}{}", agent_head, script, agent_tail, next.empty() ? "" : " ", next);
  };
  variables[agent_variable] = agent_before(users_agent());
  if (!guard.empty())
    variables[prrte_agent_variable] = agent_before(base::variable_text(prrte_agent_variable));
  return variables;
}

}  // namespace perfcast::collector
