#include "workloads/pagerank/options.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cmath>
#include <type_traits>

#include "base/error.h"
#include "base/number.h"

namespace perfcast::workloads {
namespace {

constexpr const char* examples = R"(Examples:
  mpirun -np 4 pagerank --graph wiki-Vote.txt
  pagerank --vertices 1e6 --degree 10 --tolerance 0 --max-iterations 50 --json)";

// Through parse_number, since CLI11 reads 010 as octal and refuses 1e6 for an integer.
template <typename T>
CLI::Option* add_number(CLI::App& app, const std::string& flag, T& target, double least, double most,
                        const std::string& description) {
  const auto store = [=, &target](const CLI::results_t& texts) {
    const auto value = base::parse_number(texts.back());
    const bool whole = std::is_integral_v<T>;
    if (!value || *value < least || *value > most || (whole && *value != std::floor(*value))) {
      throw base::BadInput(fmt::format("{} cannot be '{}'", flag, texts.back()),
                           fmt::format("give a {}number from {} to {}", whole ? "whole " : "", least, most));
    }
    target = static_cast<T>(*value);
    return true;
  };
  CLI::Option* const option = app.add_option(flag, CLI::callback_t(store), description)->type_name("N");
  return target == 0 ? option : option->default_str(fmt::format("{}", target));
}

}  // namespace

Options parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Finds the ten vertices of a directed graph with the highest PageRank.", "pagerank");
  app.footer(examples);
  const auto store_graph = [&](const CLI::results_t& texts) {
    return (options.graph = texts.back()).has_value();
  };
  CLI::Option* const graph = app.add_option("--graph", CLI::callback_t(store_graph),
                                            "An edge list, plain or compressed: FROM TO on each line")
                                 ->type_name("EDGES");
  add_number(app, "--vertices", options.recipe.vertices, 1, max_vector_size,
             "Make a graph with this many vertices")
      ->excludes(graph);
  add_number(app, "--degree", options.recipe.degree, 0, 1e6, "Its mean number of links from a vertex")
      ->excludes(graph);
  add_number(app, "--seed", options.recipe.seed, 0, 1e15, "Its random seed");
  add_number(app, "--tolerance", options.settings.tolerance, 0, 1,
             "Stop once the summed change is below this; 0 runs all iterations");
  add_number(app, "--max-iterations", options.settings.max_iterations, 1, 1e9,
             "Stop after this many iterations");
  add_number(app, "--chunk", options.settings.chunk_size, 1, 1e8, "Values in one message between ranks");
  app.add_flag("--json", options.json, "Print the result as JSON");
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    options.help = app.help();
    return options;
  } catch (const CLI::ParseError& error) {
    throw base::BadInput(error.what(), "see: pagerank --help");
  }
  if (!options.graph && options.recipe.vertices == 0) {
    throw base::BadInput("there is no graph to rank",
                         "read one with --graph EDGES, or make one with --vertices N");
  }
  return options;
}

}  // namespace perfcast::workloads
