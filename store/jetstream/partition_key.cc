#include "store/jetstream/partition_key.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/status.h"
#include "query/expr/event_budget.h"
#include "query/logical/partition_key.h"
#include "query/state/key.h"

namespace dquob::jetstream {
namespace {

uint64_t Mixed(uint64_t bits) { return HashOfValue(expr::Value::Uint(bits), expr::Kind::kUint); }

}  // namespace

absl::StatusOr<PartitionKey> PartitionKey::Compile(std::string_view expression,
                                                   const ChannelType& channel) {
  DQUOB_ASSIGN_OR_RETURN(logical::Key key, logical::BindKey(expression, channel));
  return PartitionKey(key.value, std::move(key.text));
}

PartitionKey::PartitionKey(const expr::NodePtr& key, std::string text)
    : values_(std::span(&key, 1)), kind_(key->kind()), text_(std::move(text)) {}

absl::StatusOr<uint64_t> PartitionKey::HashOf(const Event& event, const Limits& limits) {
  expr::EventBudget budget(limits);
  const expr::RowInput input = expr::RowInput::Of(event);
  const std::span<const expr::Value> result = values_.Evaluate({.inputs = {&input, 1}});
  if (result.empty()) return Prefixed("partition key", values_.error());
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
