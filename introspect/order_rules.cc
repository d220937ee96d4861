#include "introspect/order_rules.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/status.h"
#include "dquob/record_builder.h"
#include "query/adapt/board.h"

namespace dquob {
namespace {

// A near tie fails the first two terms, and data that swings to and fro the first or the last.
constexpr std::string_view kOrderRules = R"(
CREATE RULE sys.reoptimise IF
  SELECT order_id, rule_name, best_order, gain
  FROM sys.orders
  WHERE gain > 1.25 AND cost_ns - best_cost_ns > 2 AND age > pow(2, recent_reorders) - 1
THEN FUNC reorder;
)";

struct ReorderRequest {
  bool for_all = false;
  std::optional<uint64_t> order_id;
  std::optional<int64_t> seed;
};

absl::StatusOr<ReorderRequest> ReadReorder(const Record& record) {
  ReorderRequest request;
  if (const ValueView seed = record["seed"]; seed.status().ok()) {
    DQUOB_ASSIGN_OR_RETURN(request.seed, seed.Get<std::optional<int64_t>>());
    request.for_all = !record["order_id"].status().ok();
  }
  if (request.for_all) return request;
  DQUOB_ASSIGN_OR_RETURN(request.order_id, record["order_id"].Get<std::optional<uint64_t>>());
  return request;
}

void Obey(const ReorderRequest& request, const OrderingBoard& board) {
  if (!request.order_id && !(request.for_all && request.seed)) return;
  auto seed = static_cast<uint64_t>(request.seed.value_or(0));
  for (const std::shared_ptr<Ordering>& ordering : board.Find(request.order_id)) {
    if (request.seed) {
      ordering->Shuffle(seed++);
    } else {
      ordering->Reorder();
    }
  }
}

absl::StatusOr<Action::Bound> BindReorder(const std::shared_ptr<OrderingBoard>& board,
                                          const Schema& input,
                                          std::span<const Parameter> arguments) {
  if (!arguments.empty()) return Invalid("it takes no arguments; select order_id");
  // An empty record shows a missing column now, and not at every report.
  if (const absl::StatusOr<Record> blank = RecordBuilder(input).Finish(); blank.ok()) {
    DQUOB_RETURN_IF_ERROR(Prefixed("the rule must select order_id", ReadReorder(*blank).status()));
  }
  return Action::Bound{.run = [board](const Event& event, std::vector<Record>& out) {
    const absl::StatusOr<ReorderRequest> request = ReadReorder(event.record);
    if (!request.ok()) return request.status();
    Obey(*request, *board);
    out.push_back(event.record);
    return absl::OkStatus();
  }};
}

}  // namespace

const absl::StatusOr<Schema>& OrdersType() {
  // Never destroyed, as a node's thread may outlast the process's static objects.
  static const auto* const schema = new absl::StatusOr<Schema>(Schema::FromText(R"(
    namespace dquob.sys;
    table Order {
      order_id: ulong;
      rule_name: string;
      place: string;
      current_order: string;
      best_order: string;
      samples: long;
      cost_ns: double;
      best_cost_ns: double;
      gain: double = null;
      age: double;
      reorders: long;
      recent_reorders: double;
    })"));
  return *schema;
}

absl::StatusOr<Record> OrdersRow(const OrderReport& report) {
  if (!OrdersType().ok()) return OrdersType().status();
  RecordBuilder builder(*OrdersType());
  return builder.Set("order_id", report.order_id)
      .Set("rule_name", report.rule_name)
      .Set("place", report.place)
      .Set("current_order", report.steps)
      .Set("best_order", report.best_steps)
      .Set("samples", report.samples)
      .Set("cost_ns", report.cost_ns)
      .Set("best_cost_ns", report.best_cost_ns)
      .Set("gain", report.gain)
      .Set("age", report.age)
      .Set("reorders", report.reorders)
      .Set("recent_reorders", report.recent_reorders)
      .Finish();
}

std::string_view OrderRules() { return kOrderRules; }

Action ReorderAction(std::shared_ptr<OrderingBoard> board) {
  return {.name = "reorder", .bind = std::bind_front(BindReorder, std::move(board))};
}

}  // namespace dquob
