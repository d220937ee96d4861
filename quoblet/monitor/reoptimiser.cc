#include "quoblet/monitor/reoptimiser.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "base/doorbell.h"
#include "base/status.h"
#include "introspect/order_rules.h"
#include "introspect/window_channels.h"
#include "query/adapt/board.h"
#include "query/adapt/predicate.h"
#include "quoblet/monitor/housekeeping.h"

namespace dquob {
namespace {

constexpr Nanos kOrderReportDelay = std::chrono::milliseconds(250);

}  // namespace

// Posting to the loop would allocate, which Publish may not.
Reoptimiser::Reoptimiser(Engine& engine)
    : engine_(engine), board_(std::make_shared<OrderingBoard>([doorbell = doorbell_] {
        if (*doorbell != nullptr) (*doorbell)->Ring();
      })) {}

absl::Status Reoptimiser::AddToNode(Housekeeping& housekeeping) {
  DQUOB_ASSIGN_OR_RETURN(*doorbell_, engine_.env.NewDoorbell());
  DQUOB_ASSIGN_OR_RETURN(channel_, housekeeping.AddChannel({kOrdersChannel, OrdersType()}));
  DQUOB_RETURN_IF_ERROR(housekeeping.AddAction(ReorderAction(board_)));
  housekeeping.AddRules(OrderRules());
  engine_.env.loop().Watch((*doorbell_)->fd(), [this] {
    (*doorbell_)->Silence();
    was_rung_ = true;
    ReportSoon();
  });
  return absl::OkStatus();
}

void Reoptimiser::WatchRule(const std::string& name, CompiledRule& rule) {
  Watch(name, rule, /*every_ordering=*/true);
}

void Reoptimiser::WatchSubscription(uint64_t id, std::span<CompiledRule> rules, bool carries_on) {
  for (CompiledRule& rule : rules) {
    const std::string name = Cat("subscription ", id, rule.named ? Cat(" ", rule.output.name) : "");
    const std::vector<std::shared_ptr<Ordering>> before =
        carries_on ? board_->OfRule(name) : std::vector<std::shared_ptr<Ordering>>();
    Watch(name, rule, /*every_ordering=*/board_->size() < OrderingBoard::kFew);
    for (const std::shared_ptr<Ordering>& heir : rule.orderings) {
      for (const std::shared_ptr<Ordering>& previous : before) heir->Inherit(*previous);
    }
  }
}

void Reoptimiser::Watch(const std::string& name, CompiledRule& rule, bool every_ordering) {
  // Reports on the readers of reports could keep an idle node busy.
  const bool is_housekeeping = std::ranges::any_of(
      rule.inputs, [](const CompiledInput& input) { return IsSystemName(input.channel); });
  if (channel_ != nullptr && engine_.settings.optimisations.reoptimise && !is_housekeeping) {
    for (const std::shared_ptr<Ordering>& ordering : rule.orderings) {
      if (every_ordering || ordering->info().order_matters) board_->Add(ordering, name);
    }
  }
  DropUnwatchedTuners(rule);
  // The node may have gained a network since it was rung.
  ReportSoon();
}

void Reoptimiser::ReportSoon() {
  if (!was_rung_ || !engine_.settings.IsOpenToTheWorld() || std::exchange(timer_is_set_, true))
    return;
  engine_.env.loop().At(engine_.env.Now() + kOrderReportDelay, [this] {
    timer_is_set_ = false;
    Report();
  });
}

void Reoptimiser::Report() {
  was_rung_ = false;
  const std::vector<OrderReport> reports = board_->Review();
  if (!channel_->is_read()) return;
  SystemRows rows;
  for (const OrderReport& report : reports) rows.push_back(OrdersRow(report));
  channel_->Publish(std::move(rows));
}

}  // namespace dquob
