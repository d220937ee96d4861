#include "store/jetstream/partition_key.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/status.h"
#include "query/expr/bind.h"
#include "query/expr/event_budget.h"
#include "query/syntax/parser.h"
#include "query/syntax/printer.h"

namespace dquob::jetstream {
namespace {

constexpr char kKeyOrigin[] = "partition key";

// The finaliser of SplitMix64.
uint64_t Mixed(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

bool ReadsEnvelope(const expr::Node& node) {
  return (node.op >= expr::Op::kTime && node.op <= expr::Op::kSource) ||
         std::ranges::any_of(node.children,
                             [](const auto& child) { return ReadsEnvelope(*child); });
}

}  // namespace

uint64_t StableHash(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a.
  for (const char byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return Mixed(hash);
}

absl::StatusOr<expr::NodePtr> BindKey(std::string_view expression, const ChannelType& channel) {
  const Source source{kKeyOrigin, std::string(expression)};
  DQUOB_ASSIGN_OR_RETURN(const ast::Expr syntax, ParseExpression(source));
  const expr::Scope scope{.source = &source,
                          .inputs = {{.alias = channel.name, .channel = channel}},
                          .optimise = false};
  DQUOB_ASSIGN_OR_RETURN(expr::NodePtr key, expr::BindValue(syntax, scope));
  if (!IsComparable(key->kind())) {
    return source.Error(syntax.span, "this must be a number, text, enum or time, but is ",
                        key->type.Describe());
  }
  if (key->facts.inputs == 0 || ReadsEnvelope(*key) || !key->facts.pure) {
    return source.Error(syntax.span, "this must depend on the fields of '", channel.name,
                        "', and on nothing else");
  }
  return key;
}

absl::StatusOr<PartitionKey> PartitionKey::Compile(std::string_view expression,
                                                   const ChannelType& channel) {
  DQUOB_ASSIGN_OR_RETURN(const expr::NodePtr key, BindKey(expression, channel));
  std::string text = expr::PathOf(*key);
  if (text.empty()) text = Print(*ParseExpression({kKeyOrigin, std::string(expression)}));
  return PartitionKey(key, std::move(text));
}

PartitionKey::PartitionKey(const expr::NodePtr& key, std::string text)
    : values_(std::span(&key, 1)), kind_(key->kind()), text_(std::move(text)) {}

absl::StatusOr<uint64_t> PartitionKey::HashOf(const Event& event, const Limits& limits) {
  expr::EventBudget budget(limits);
  const expr::RowInput input = expr::RowInput::Of(event);
  const std::span<const expr::Value> result = values_.Evaluate({.inputs = {&input, 1}});
  if (result.empty()) return Prefixed(kKeyOrigin, values_.error());
  if (result[0].null()) return 0;
  const expr::Value& value = result[0];
  if (kind_ == expr::Kind::kText) return StableHash(value.text());
  if (!IsFloating(kind_)) return Mixed(value.bits());
  const double real = value.real();
  if (std::isnan(real)) return 0;
  if (real != std::trunc(real) || real < -0x1p63 || real >= 0x1p64) return Mixed(value.bits());
  return Mixed(real < 0 ? static_cast<uint64_t>(static_cast<int64_t>(real))
                        : static_cast<uint64_t>(real));
}

}  // namespace dquob::jetstream
