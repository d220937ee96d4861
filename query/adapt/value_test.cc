#include "query/adapt/value_test.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include "query/expr/numbers.h"

namespace dquob {
namespace {

using expr::Node;
using expr::NodePtr;
using expr::Op;

// Finding where a condition holds takes time that grows with the square of its size.
constexpr uint64_t kMaxTestNodes = 128;

double NumberOf(const Node& constant) { return ToDouble(constant.constant, constant.kind()); }

// Gives false unless `node` has the form.
bool FindCuts(const Node& node, NodePtr& operand, std::vector<double>& cuts) {
  if (node.op == Op::kAnd || node.op == Op::kOr || node.op == Op::kNot) {
    return std::ranges::all_of(node.children,
                               [&](const NodePtr& part) { return FindCuts(*part, operand, cuts); });
  }
  if (node.op != Op::kCompare && node.op != Op::kIn) return false;
  if (operand == nullptr) operand = node.children[0];
  if (!IsNumber(operand->kind()) || !Same(*operand, *node.children[0])) return false;
  for (const NodePtr& other : std::span(node.children).subspan(1)) {
    if (other->op != Op::kConstant || !IsNumber(other->kind())) return false;
    if (!std::isfinite(cuts.emplace_back(NumberOf(*other)))) return false;
  }
  return true;
}

bool HoldsAt(const Node& node, double x) {
  const auto holds = [x](const NodePtr& part) { return HoldsAt(*part, x); };
  switch (node.op) {
    case Op::kAnd:
      return std::ranges::all_of(node.children, holds);
    case Op::kOr:
      return std::ranges::any_of(node.children, holds);
    case Op::kNot:
      return !holds(node.children[0]);
    case Op::kIn:
      return std::ranges::any_of(std::span(node.children).subspan(1),
                                 [x](const NodePtr& choice) { return NumberOf(*choice) == x; });
    default: {
      const double other = NumberOf(*node.children[1]);
      return expr::Holds(node.comparison, (x > other ? 1 : 0) - (x < other ? 1 : 0));
    }
  }
}

}  // namespace

double ToDouble(const expr::Value& value, expr::Kind kind) {
  if (value.null()) return std::numeric_limits<double>::quiet_NaN();
  return IsFloating(kind) ? value.real() : static_cast<double>(ToWide(value, kind));
}

std::optional<ValueTest> ValueTest::Of(const Node& condition) {
  const bool computed_once = condition.op == Op::kLet;
  const Node& body = computed_once ? *condition.children[1] : condition;
  ValueTest test;
  std::vector<double>& cuts = test.cuts_;
  if (body.facts.nodes > kMaxTestNodes || !FindCuts(body, test.operand_, cuts)) return std::nullopt;
  if (computed_once) {
    if (test.operand_->op != Op::kLocal) return std::nullopt;
    test.operand_ = condition.children[0];
  }
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());

  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  test.holds_.push_back(HoldsAt(body, -kInfinity));
  for (const double cut : cuts) {
    test.holds_.push_back(HoldsAt(body, cut));
    test.holds_.push_back(HoldsAt(body, std::nextafter(cut, kInfinity)));
  }
  return test;
}

double ValueTest::Selectivity(const Histogram& values) const {
  double share = 0;
  double covered = 0;
  size_t part = 0;
  const auto cover = [&](double up_to) {
    if (holds_[part++]) share += std::max(up_to - covered, 0.0);
    covered = std::max(covered, up_to);
  };
  for (const double cut : cuts_) {
    cover(values.Below(cut));
    cover(values.Below(cut) + values.At(cut));
  }
  cover(values.Present());
  return share;
}

}  // namespace dquob
