// The channel on which a node reports the order of its queries' steps, the rule that reads it, and
// the action that the rule calls. docs/optimiser.md explains them.
#ifndef DQUOB_INTROSPECT_ORDER_RULES_H_
#define DQUOB_INTROSPECT_ORDER_RULES_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "dquob/extension.h"
#include "dquob/record.h"
#include "dquob/schema.h"

namespace dquob {

class OrderingBoard;
struct OrderReport;

inline constexpr std::string_view kOrdersChannel = "sys.orders";

const absl::StatusOr<Schema>& OrdersType();
absl::StatusOr<Record> OrdersRow(const OrderReport& report);

// The text that every node deploys when it starts.
std::string_view OrderRules();

// `reorder`, which acts on the orderings of `board`.
Action ReorderAction(std::shared_ptr<OrderingBoard> board);

}  // namespace dquob

#endif  // DQUOB_INTROSPECT_ORDER_RULES_H_
