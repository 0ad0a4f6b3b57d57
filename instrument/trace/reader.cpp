#include "instrument/trace/reader.h"

#include <cxxabi.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <unordered_map>

#include "instrument/trace/format.h"

namespace perfcast::trace {
namespace {

// The fields of one record. Reading past its end throws Unreadable.
class Fields {
 public:
  explicit Fields(std::string_view bytes) : rest_(bytes) {}

  size_t left() const { return rest_.size(); }

  std::string_view take(uint64_t size) {
    if (size > rest_.size()) throw Unreadable("it is damaged");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <typename T>
  T fixed() {
    T value;
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  uint64_t integer() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = fixed<uint8_t>();
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    return value;
  }

  double number() {
    const uint64_t code = integer();
    return code == 1 ? fixed<double>() : static_cast<double>(code >> 1);
  }

  double seconds() { return static_cast<double>(integer()) * 1e-9; }
  std::string text() { return std::string(take(integer())); }

 private:
  std::string_view rest_;
};

// "heat::step<float>.launches" from "_ZN4heat4stepIfEEvPT_i.launches": a kernel's name without its
// parameters.
std::string readable_kernel(const std::string& name) {
  const size_t ending = name.rfind('.');
  if (!name.starts_with("_Z") || ending == std::string::npos) return name;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.substr(0, ending).c_str(), nullptr, nullptr, nullptr), std::free);
  if (!text) return name;
  std::string_view kernel = text.get();
  if (kernel.starts_with("void ")) kernel.remove_prefix(kernel.find(' ') + 1);
  for (int depth = 0; !kernel.empty() && (depth > 0 || kernel.back() == ')');) {
    depth += (kernel.back() == ')') - (kernel.back() == '(');
    kernel.remove_suffix(1);
  }
  return std::string(kernel) + name.substr(ending);
}

class Parser {
 public:
  void read(Fields fields) {
    switch (fields.fixed<Record>()) {
      case Record::process:
        trace_.started = fields.seconds();
        trace_.rank = static_cast<int>(fields.integer());
        trace_.program = fields.text();
        break;
      case Record::rank:
        trace_.rank = static_cast<int>(fields.integer());
        trace_.ranks = static_cast<int>(fields.integer());
        break;
      case Record::source: {
        const uint64_t fingerprint = fields.integer();
        trace_.sources[fields.text()] += fingerprint;  // A build may compile one file twice.
        break;
      }
      case Record::feature:
        read_feature(fields);
        break;
      case Record::snapshot:
        read_snapshot(fields);
        break;
      case Record::tick: {
        const double seconds = fields.seconds();
        Series& loop = series(fields.integer());
        loop.ticks.push_back({seconds, static_cast<double>(fields.integer())});
        break;
      }
      case Record::note:
        trace_.notes.push_back(fields.text());
        break;
      case Record::places:
        read_places(fields);
        break;
      case Record::end:
        trace_.ended = true;
        break;
      case Record::outline:
        trace_.outline += fields.text();
        break;
      case Record::group:
        trace_.group = fields.integer();
        break;
      case Record::visit:
        visits_[fields.integer()] = trace_.visits.size();
        trace_.visits.push_back({fields.integer(), fields.integer(), fields.integer(),
                                 std::max<uint64_t>(fields.integer(), 1), fields.seconds()});
        break;
      case Record::check:
        read_check(fields);
        break;
    }
  }

  Trace finish() && {
    if (trace_.started == 0) throw Unreadable("it is cut short or damaged");
    std::erase_if(trace_.series, [](const Series& series) { return series.changes.empty(); });
    std::erase_if(trace_.visits, [](const LoopVisit& visit) { return visit.checks.empty(); });
    return std::move(trace_);
  }

 private:
  Series& series(uint64_t id) {
    const auto found = positions_.find(id);
    if (found == positions_.end()) throw Unreadable("it is damaged");
    return trace_.series[found->second];
  }

  void read_feature(Fields& fields) {
    positions_[fields.integer()] = trace_.series.size();
    Series& added = trace_.series.emplace_back();
    const uint64_t kind = fields.integer();
    if (kind >= std::size(kind_names)) throw Unreadable("it is damaged");
    added.kind = static_cast<Kind>(kind);
    added.role = static_cast<Role>(fields.integer());
    added.line = static_cast<uint32_t>(fields.integer());
    added.name = added.kind == Kind::gpu ? readable_kernel(fields.text()) : fields.text();
    added.file = fields.text();
  }

  void read_snapshot(Fields& fields) {
    const double seconds = fields.seconds();
    trace_.snapshots.push_back(seconds);
    for (uint64_t id = 0; fields.left() > 0;) {
      id += fields.integer();
      const double value = fields.number();
      Series& changed = series(id);
      changed.is_withdrawn = !std::isfinite(value);
      if (!changed.is_withdrawn) changed.changes.push_back({seconds, value});
    }
  }

  void read_places(Fields& fields) {
    trace_.places.clear();
    while (fields.left() > 0) {
      trace_.places.push_back({fields.text(), fields.text(), static_cast<uint32_t>(fields.integer()),
                               fields.seconds(), fields.seconds(), fields.seconds(), fields.seconds()});
    }
  }

  void read_check(Fields& fields) {
    const auto found = visits_.find(fields.integer());
    if (found == visits_.end()) return;
    LoopVisit& visit = trace_.visits[found->second];
    const uint64_t trips = fields.integer();
    visit.checks.push_back({fields.seconds(), fields.integer(), fields.seconds(), fields.integer(), trips});
    visit.ending = static_cast<VisitEnd>(fields.integer());
  }

  Trace trace_;
  std::unordered_map<uint64_t, size_t> visits_;
  std::unordered_map<uint64_t, size_t> positions_;
};

}  // namespace

std::optional<double> Series::at(double seconds) const {
  const auto later = std::ranges::upper_bound(changes, seconds, {}, &Sample::seconds);
  if (later == changes.begin()) return std::nullopt;
  return std::prev(later)->value;
}

Trace parse(std::string_view bytes) {
  if (bytes.size() < sizeof magic + sizeof version) throw Unreadable("it is cut short");
  Fields file(bytes);
  if (file.take(sizeof magic) != std::string_view(magic, sizeof magic)) throw Unreadable("it is not a trace");
  if (const auto found = file.fixed<uint32_t>(); found > version) {
    throw Unreadable("it has trace format " + std::to_string(found) + ", and this Perfcast reads up to " +
                     std::to_string(version));
  }
  Parser parser;
  while (file.left() >= 2 * sizeof(uint32_t)) {
    const auto size = file.fixed<uint32_t>();
    const auto expected = file.fixed<uint32_t>();
    if (size == 0 || size > file.left()) break;
    const std::string_view record = file.take(size);
    if (checksum(record.data(), record.size()) != expected) break;
    parser.read(Fields(record));
  }
  return std::move(parser).finish();
}

}  // namespace perfcast::trace
