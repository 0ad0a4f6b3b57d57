#include "collector/command/secrets.h"

#include <algorithm>

#include "base/text.h"
#include "collector/command/secret_patterns.h"

namespace perfcast::collector {
namespace {

constexpr size_t shortest_distinctive = 6;

std::string with_masks(std::string_view text, const std::vector<std::string_view>& spans,
                       const std::vector<std::string>& known) {
  std::string shown;
  size_t done = 0;
  for (const std::string_view span : spans) {
    const auto start = static_cast<size_t>(span.data() - text.data());
    shown.append(text.substr(done, start - done)).append(secret_mask);
    done = start + span.size();
  }
  shown.append(text.substr(done));
  for (const std::string& secret : known) {
    for (size_t at = 0; (at = shown.find(secret, at)) != std::string::npos; at += secret_mask.size())
      shown.replace(at, secret.size(), secret_mask);
  }
  return shown;
}

}  // namespace

void Secrets::find_in(std::string_view text) {
  for (const std::string_view secret : secrets_in(text)) found_.emplace(secret);
}

void Secrets::find_in(std::string_view name, std::string_view value) {
  for (const std::string_view secret : secrets_in(name, value)) found_.emplace(secret);
}

std::vector<std::string> Secrets::distinctive() const {
  std::vector<std::string> all;
  std::ranges::copy_if(found_, std::back_inserter(all), [](const std::string& secret) {
    return secret.size() >= shortest_distinctive && secret.find('\0') == std::string::npos;
  });
  std::ranges::sort(all, std::greater(), &std::string::size);
  return all;
}

std::string Secrets::masked(std::string_view text) const {
  return with_masks(text, secrets_in(text), distinctive());
}

std::string Secrets::masked(std::string_view name, std::string_view value) const {
  return with_masks(value, secrets_in(name, value), distinctive());
}

void mask_secrets(base::Run& run) {
  std::string words(1, '\0');
  for (const std::string& word : run.command) (words += word) += '\0';
  std::string all = words;
  for (const auto& [name, value] : run.params) (((all += name) += '=') += value) += '\0';
  if (!may_hold_secret(all)) return;

  Secrets secrets;
  secrets.find_in(words);
  for (const auto& [name, value] : run.params) secrets.find_in(name, value);
  if (secrets.empty()) return;
  for (auto& [name, value] : run.params) value = secrets.masked(name, value);
  run.command = base::split(secrets.masked(words).substr(1), '\0');
}

base::Params masked(base::Params params) {
  base::Run run{.params = std::move(params)};
  mask_secrets(run);
  return std::move(run.params);
}

}  // namespace perfcast::collector
