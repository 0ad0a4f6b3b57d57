#include "instrument/pass/skip/periods.h"

#include <llvm/IR/PatternMatch.h>

#include "instrument/pass/markers.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

struct RemainderTest {
  Value* dividend = nullptr;
  Value* divisor = nullptr;
  Value* sought = nullptr;
};

std::optional<RemainderTest> remainder_test(const Instruction& instruction) {
  using namespace PatternMatch;
  const auto* comparison = dyn_cast<ICmpInst>(&instruction);
  if (!comparison || !comparison->isEquality() || !is_number(*comparison->getOperand(0)->getType()))
    return std::nullopt;
  for (const unsigned side : {0, 1}) {
    RemainderTest test{.sought = comparison->getOperand(1 - side)};
    Value* remainder = comparison->getOperand(side);
    if (match(remainder, m_IRem(m_Value(test.dividend), m_Value(test.divisor)))) return test;
    // A mask of one bit is likelier to test a flag.
    const APInt* mask = nullptr;
    if (match(remainder, m_And(m_Value(test.dividend), m_APInt(mask))) && mask->isMask() && !mask->isOne()) {
      test.divisor = ConstantInt::get(remainder->getType(), *mask + 1);
      return test;
    }
  }
  return std::nullopt;
}

}  // namespace

bool tests_a_remainder(const Instruction& instruction, bool is_in_loop) {
  constexpr uint64_t largest_small = 8;
  const std::optional<RemainderTest> test = remainder_test(instruction);
  const auto* constant = test ? dyn_cast<ConstantInt>(test->divisor) : nullptr;
  return test && (is_in_loop || !constant || constant->getLimitedValue() > largest_small);
}

void mark_period(Instruction& test, SiteId site, Sites& sites) {
  const RemainderTest found = *remainder_test(test);
  IRBuilder<> builder(&test);
  mark_value(builder, sites.part_of(site, trace::Quantity::dividend),
             builder.CreateSub(found.dividend, found.sought));
  mark_value(builder, sites.part_of(site, trace::Quantity::divisor), found.divisor);
}

}  // namespace perfcast::pass
