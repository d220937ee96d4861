#include "query/expr/field_filter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "query/expr/numbers.h"
#include "query/expr/paths.h"

namespace dquob::expr {
namespace {

using Ranges = std::vector<KeyRange>;

// Bounds the work on a condition that turns out not to have the form.
constexpr uint64_t kMaxNodes = 64;

uint64_t SignBit(const RootScalar& field) { return field.LastKey() / 2 + 1; }

Kind KindOf(const RootScalar& field) {
  if (IsReal(field.type)) return Kind::kDouble;
  return field.type == BaseType::kUint64 ? Kind::kUint : Kind::kInt;
}

Value ValueOf(const RootScalar& field, uint64_t key) {
  if (field.type == BaseType::kBool) return Value::Bool(key != 0);
  if (!IsReal(field.type)) return Fit(RangeOf(field.type).min + key, KindOf(field));
  const uint64_t bits = key >= SignBit(field) ? key - SignBit(field) : field.LastKey() - key;
  if (field.type == BaseType::kDouble) return Value::Uint(bits);
  return Value::Real(std::bit_cast<float>(static_cast<uint32_t>(bits)));
}

// The keys of every value but NaN.
KeyRange Ordered(const RootScalar& field) {
  if (!IsReal(field.type)) return {0, field.LastKey()};
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return {field.KeyOf(Value::Real(-kInfinity)), field.KeyOf(Value::Real(kInfinity))};
}

// The first ordered key whose value is above `constant`, or equal to it if `or_equal`; or one past
// the last. Searching with the general comparison keeps the two in agreement for every type.
Wide FirstAbove(const RootScalar& field, const Node& constant, bool or_equal) {
  Wide low = Ordered(field).first;
  Wide high = Wide{Ordered(field).last} + 1;
  while (low < high) {
    const Wide middle = (low + high) >> 1;
    const auto order = Compare(ValueOf(field, static_cast<uint64_t>(middle)), KindOf(field),
                               constant.constant, constant.kind());
    if (order > 0 || (or_equal && order == 0)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// `range` starts no earlier than any of `ranges`.
void Append(Ranges& ranges, KeyRange range) {
  if (!ranges.empty() && Wide{range.first} <= Wide{ranges.back().last} + 1) {
    ranges.back().last = std::max(ranges.back().last, range.last);
  } else {
    ranges.push_back(range);
  }
}

Ranges Union(Ranges a, const Ranges& b) {
  a.insert(a.end(), b.begin(), b.end());
  std::ranges::sort(a, {}, &KeyRange::first);
  Ranges result;
  for (const KeyRange& range : a) Append(result, range);
  return result;
}

Ranges Intersection(const Ranges& a, const Ranges& b) {
  Ranges result;
  for (const KeyRange& x : a) {
    for (const KeyRange& y : b) {
      const KeyRange both{std::max(x.first, y.first), std::min(x.last, y.last)};
      if (both.first <= both.last) result.push_back(both);
    }
  }
  return result;
}

std::optional<FieldFilter> OfComparison(const Node& node, bool truth) {
  const bool swap = node.children[0]->op == Op::kConstant;
  const Node& constant = *node.children[swap ? 0 : 1];
  const std::optional<RootScalar> field = RootScalar::Of(*node.children[swap ? 1 : 0]);
  if (!field || constant.op != Op::kConstant) return std::nullopt;
  const Comparison comparison = swap ? Mirrored(node.comparison) : node.comparison;
  return FieldFilter::Compared(*field, truth ? comparison : Negated(comparison), constant);
}

// Combines what `of` gives for each of `parts`.
template <typename Of>
std::optional<FieldFilter> Combined(std::span<const NodePtr> parts, bool both, Of of) {
  std::optional<FieldFilter> all;
  for (const NodePtr& part : parts) {
    std::optional<FieldFilter> next = of(*part);
    if (!next || (all && !all->Combine(*next, both))) return std::nullopt;
    if (!all) all = std::move(next);
  }
  return all;
}

}  // namespace

std::optional<RootScalar> RootScalar::Of(const Node& node) {
  if (node.op != Op::kField || !IsScalar(node.field->type.base)) return std::nullopt;
  RootScalar scalar{.type = node.field->type.base};
  const Node* at = &node;
  for (; at->children[0]->type.object().is_struct; at = at->children[0].get()) {
    if (at->children[0]->op != Op::kField) return std::nullopt;
    scalar.offset += at->field->offset;
  }
  if (at->children[0]->op != Op::kInput) return std::nullopt;
  scalar.input = at->children[0]->index;
  scalar.slot = at->field->offset;
  if (at == &node) scalar.absent = DefaultOf(*node.field);
  return scalar;
}

uint64_t RootScalar::KeyOf(const Value& value) const {
  if (!IsReal(type)) return static_cast<uint64_t>(ToWide(value, KindOf(*this)) - RangeOf(type).min);
  const uint64_t bits = type == BaseType::kDouble
                            ? value.bits()
                            : std::bit_cast<uint32_t>(static_cast<float>(value.real()));
  return bits >= SignBit(*this) ? LastKey() - bits : bits + SignBit(*this);
}

std::optional<FieldFilter> FieldFilter::Of(const Node& condition, bool truth) {
  if (condition.facts.nodes > kMaxNodes) return std::nullopt;
  const Nodes& children = condition.children;
  switch (condition.op) {
    case Op::kCompare:
      return OfComparison(condition, truth);
    case Op::kNot:
      return Of(*children[0], !truth);
    case Op::kAnd:
    case Op::kOr:
      return Combined(children, (condition.op == Op::kAnd) == truth,
                      [&](const Node& term) { return Of(term, truth); });
    case Op::kIn:
      if (const auto field = RootScalar::Of(*children[0])) {
        return Combined(std::span(children).subspan(1), !truth, [&](const Node& choice) {
          return Compared(*field, truth ? Comparison::kEqual : Comparison::kNotEqual, choice);
        });
      }
      break;
    case Op::kIsNull:
      if (const auto field = RootScalar::Of(*children[0])) {
        return truth ? FieldFilter{*field, {}, true} : FieldFilter{*field, {{0, field->LastKey()}}};
      }
      break;
    case Op::kField:
      if (const auto field = RootScalar::Of(condition)) {
        return FieldFilter{*field, {truth ? KeyRange{1, field->LastKey()} : KeyRange{0, 0}}};
      }
      break;
    default:
      break;
  }
  return std::nullopt;
}

FieldFilter FieldFilter::Compared(const RootScalar& field, Comparison comparison,
                                  const Node& constant) {
  FieldFilter filter{field};
  const Value& value = constant.constant;
  if (value.null() || (IsFloating(constant.kind()) && std::isnan(value.real()))) return filter;
  // Where the values that are less, equal and greater begin, and where the last of those end.
  const Wide edges[] = {Ordered(field).first, FirstAbove(field, constant, true),
                        FirstAbove(field, constant, false), Wide{Ordered(field).last} + 1};
  for (int part = 0; part < 3; ++part) {
    if (edges[part] == edges[part + 1] || !Holds(comparison, part - 1)) continue;
    Append(filter.ranges,
           {static_cast<uint64_t>(edges[part]), static_cast<uint64_t>(edges[part + 1] - 1)});
  }
  return filter;
}

bool FieldFilter::Combine(const FieldFilter& other, bool both) {
  if (field != other.field) return false;
  Ranges combined = both ? Intersection(ranges, other.ranges) : Union(ranges, other.ranges);
  if (combined.size() > kMaxRanges) return false;
  ranges = std::move(combined);
  passes_null = both ? passes_null && other.passes_null : passes_null || other.passes_null;
  return true;
}

bool FieldFilter::Passes(const Value& value) const {
  if (value.null()) return passes_null;
  const uint64_t key = field.KeyOf(value);
  return std::ranges::any_of(ranges, [&](KeyRange r) { return r.first <= key && key <= r.last; });
}

std::optional<RemainderFilter> RemainderFilter::Of(const Node& comparison) {
  if (comparison.op != Op::kCompare || comparison.comparison > Comparison::kNotEqual) {
    return std::nullopt;
  }
  const Node& modulo = *comparison.children[0];
  if (modulo.op != Op::kModulo) return std::nullopt;
  const auto integer = [](const Node& node) -> std::optional<Wide> {
    if (node.op != Op::kConstant || node.constant.null() || IsFloating(node.kind())) return {};
    return ToWide(node.constant, node.kind());
  };
  const std::optional<RootScalar> field = RootScalar::Of(*modulo.children[0]);
  const std::optional<Wide> divisor = integer(*modulo.children[1]);
  const std::optional<Wide> remainder = integer(*comparison.children[1]);
  if (!field || !IsInteger(field->type) || !divisor || !remainder) return std::nullopt;

  const Wide stride = *divisor < 0 ? -*divisor : *divisor;
  const IntegerRange all = RangeOf(field->type);
  if (stride > all.max || *remainder >= stride || *remainder <= -stride || *remainder < all.min) {
    return std::nullopt;
  }
  // A remainder has the sign of what was divided.
  const Wide below = *remainder > 0 ? 0 : (*remainder - all.min) / stride;
  const Wide above = *remainder < 0 ? 0 : (all.max - *remainder) / stride;
  return RemainderFilter{.field = *field,
                         .first = static_cast<uint64_t>(*remainder - below * stride - all.min),
                         .stride = static_cast<uint64_t>(stride),
                         .last_index = static_cast<uint64_t>(below + above)};
}

bool RemainderFilter::Matches(const Value& value) const {
  const uint64_t key = field.KeyOf(value);
  return key >= first && (key - first) % stride == 0 && (key - first) / stride <= last_index;
}

}  // namespace dquob::expr
