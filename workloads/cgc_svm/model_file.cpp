#include "workloads/cgc_svm/model_file.h"

#include <fmt/core.h>

#include "base/input.h"
#include "base/number.h"
#include "base/text.h"
#include "workloads/libsvm/dealing.h"
#include "workloads/program/world.h"

namespace perfcast::workloads::svm {
namespace {

constexpr std::string_view model_magic = "cgc-svm model ";
constexpr uint64_t model_version = 1;
constexpr size_t largest_model_bytes = size_t{4} << 30;  // every rank holds all of it
constexpr const char* save_again = "write a model with: cgc-svm --train LIBSVM --save FILE";

std::string_view next_word(std::string_view& line) { return take_field(line, " \t"); }

double model_number(std::string_view text) {
  if (const auto number = base::parse_number(text)) return *number;
  throw base::BadInput(fmt::format("{} is not a number", base::excerpt(text)), save_again);
}

void check_version(std::string_view line) {
  if (!line.starts_with(model_magic)) throw base::BadInput("this is not a model of cgc-svm", save_again);
  const uint64_t version = parse_id(line.substr(model_magic.size()), "format", save_again);
  if (version == model_version) return;
  throw base::BadInput(
      fmt::format("the model has format {}, and this cgc-svm reads format {}", version, model_version),
      "use a newer cgc-svm, or train the model again");
}

// The lines after the first, by their place from 1.
void parse_header_line(size_t place, std::string_view line, Classifier& into) {
  const std::string_view whole = line;
  const std::string_view key = next_word(line);
  const std::string_view first = next_word(line);
  const std::string_view second = next_word(line);
  if (place == 1 && key == "kernel" && first == "linear" && second.empty()) return;
  if (place == 1 && key == "kernel" && first == "rbf" && line.empty() && model_number(second) > 0) {
    into.model.kernel = {true, model_number(second)};
  } else if (place == 2 && key == "classes" && !second.empty() && first != second && line.empty()) {
    into.classes = {std::string(first), std::string(second)};
  } else if (place == 3 && key == "bias" && second.empty()) {
    into.model.bias = model_number(first);
  } else {
    const char* wanted = place == 1 ? "kernel" : place == 2 ? "classes" : "bias";
    throw base::BadInput(fmt::format("{} does not give the {}", base::excerpt(whole), wanted), save_again);
  }
}

void parse_point_line(std::string_view line, SvmModel& into) {
  into.weights.push_back(model_number(next_word(line)));
  SparseVector& point = into.points.emplace_back();
  while (!line.empty()) {
    std::string_view value = next_word(line);
    const uint64_t feature = parse_id(take_field(value, ":"), "feature", save_again);
    if (!point.empty() && feature <= point.back().feature)
      throw base::BadInput(fmt::format("feature {} is out of order", feature), save_again);
    point.push_back({feature, parse_value(value, save_again)});
  }
}

Classifier parse_model(const std::string& path) {
  constexpr size_t header_lines = 4;
  base::Lines lines(path);
  Classifier classifier;
  size_t place = 0;
  size_t bytes = 0;
  bool ended = false;
  while (const auto raw = lines.next()) {
    const std::string_view line = base::trimmed(*raw);
    if (line.empty()) {
      lines.pass_over();
      continue;
    }
    try {
      bytes += line.size();
      if (bytes > largest_model_bytes)
        throw base::BadInput(
            fmt::format("the model is larger than {} GiB, the limit", largest_model_bytes >> 30), save_again);
      if (ended) throw base::BadInput("there is more after the model's end", "keep one model in a file");
      if (place == 0) {
        check_version(line);
      } else if (place < header_lines) {
        parse_header_line(place, line, classifier);
      } else if (line == "end") {
        ended = true;
      } else {
        parse_point_line(line, classifier.model);
      }
    } catch (const base::BadInput& error) {
      throw base::fault_at(lines.name(), lines.number(), error.what(), error.fix());
    }
    ++place;
  }
  if (!ended) throw base::BadInput(lines.name() + (place == 0 ? " is empty" : " is cut short"), save_again);
  return classifier;
}

}  // namespace

void write_model(const Classifier& classifier, OutputFile& file) {
  const auto& [model, classes] = classifier;
  std::string text = fmt::format("{}{}\nkernel {}\nclasses {} {}\nbias {}\n", model_magic, model_version,
                                 model.kernel.rbf ? fmt::format("rbf {}", model.kernel.gamma) : "linear",
                                 classes.negative, classes.positive, model.bias);
  for (size_t j = 0; j < model.points.size(); ++j) {
    text += fmt::format("{}", model.weights[j]);
    for (const auto& [feature, value] : model.points[j]) text += fmt::format(" {}:{}", feature, value);
    text += '\n';
  }
  text += "end\n";
  file.append(text);
  file.publish();
}

Classifier read_model(const std::string& path) {
  Classifier classifier;
  on_rank_0([&] { classifier = parse_model(path); });
  SvmModel& model = classifier.model;
  broadcast_list(classifier.classes.negative);
  broadcast_list(classifier.classes.positive);
  broadcast_bytes(std::as_writable_bytes(std::span(&model.kernel, 1)));
  broadcast_bytes(std::as_writable_bytes(std::span(&model.bias, 1)));
  broadcast_list(model.weights);
  std::vector<size_t> starts{0};
  SparseVector entries;
  for (const SparseVector& point : model.points) {
    entries.insert(entries.end(), point.begin(), point.end());
    starts.push_back(entries.size());
  }
  broadcast_list(starts);
  broadcast_list(entries);
  for (size_t j = model.points.size(); j < model.weights.size(); ++j)
    model.points.emplace_back(entries.data() + starts[j], entries.data() + starts[j + 1]);
  return classifier;
}

}  // namespace perfcast::workloads::svm
