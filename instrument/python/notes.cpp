#include "instrument/python/notes.h"

#include <bit>
#include <cmath>
#include <optional>
#include <utility>

namespace perfcast::python {
namespace {

// A slower counter is that of an outer loop.
constexpr uint64_t longest_stride = 256;

Remainder* newest_strided;

std::optional<double> number_in(PyObject* value) {
  if (!PyLong_Check(value) && !PyFloat_Check(value)) return std::nullopt;
  int overflow = 0;
  const double number = PyLong_Check(value)
                            ? static_cast<double>(PyLong_AsLongLongAndOverflow(value, &overflow))
                            : PyFloat_AsDouble(value);
  return overflow == 0 && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

void publish(const Remainder& test, const LoopClock& now) {
  if (!test.file->slots) return;
  const bool is_strided = test.stride > 1 && test.changed.loop == now.loop;
  const double stride = is_strided ? static_cast<double>(test.stride) : 1;
  const double since = is_strided ? static_cast<double>(now.iteration - test.changed.iteration) : 0;
  test.file->slots[test.site] = std::bit_cast<uint64_t>((test.dividend - test.sought) * stride + since);
  test.file->slots[test.site + 1] = std::bit_cast<uint64_t>(test.divisor * stride);
}

}  // namespace

void note_value(const File& file, uint32_t site, PyObject* value) {
  if (const std::optional<double> number = file.slots ? number_in(value) : std::nullopt)
    file.slots[site] = std::bit_cast<uint64_t>(*number);
}

void note_dividend(Remainder& test, PyObject* value, const LoopClock& now) {
  const std::optional<double> number = number_in(value);
  if (!number) return;
  const double growth = *number - std::exchange(test.dividend, *number);
  if (test.changed.loop != now.loop || (test.stride == 0 && test.changed.entry != now.entry)) {
    test.has_changed = false;
    test.changed = now;
  } else if (growth > 1 && test.stride > 1 && test.changed.entry == now.entry) {
    test.changed.iteration += static_cast<uint64_t>(growth) * test.stride;  // A jump has advanced it.
  } else if (growth != 0) {
    const uint64_t gap = now.iteration - std::exchange(test.changed, now).iteration;
    if (!std::exchange(test.has_changed, true) || test.stride != 0) return;
    test.stride = growth == 1 && gap <= longest_stride ? gap : 1;
    if (test.stride > 1) test.older = std::exchange(newest_strided, &test);
  }
}

void note_part(Remainder& test, double Remainder::* part, PyObject* value, const LoopClock& now) {
  const std::optional<double> number = number_in(value);
  if (!number) return;
  test.*part = *number;
  publish(test, now);
}

void refresh_remainders(const LoopClock& now) {
  for (const Remainder* test = newest_strided; test; test = test->older) {
    if (test->changed.loop == now.loop) publish(*test, now);
  }
}

}  // namespace perfcast::python
