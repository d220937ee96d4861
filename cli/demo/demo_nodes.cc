#include "cli/demo/demo_nodes.h"

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status.h"
#include "cli/demo/atmosphere.h"
#include "cli/io/interrupt.h"
#include "dquob/item.h"
#include "dquob/node.h"
#include "dquob/parameter.h"
#include "dquob/publisher.h"
#include "dquob/report.h"
#include "dquob/schema.h"
#include "dquob/subscription.h"

namespace dquob::demo {

absl::StatusOr<DemoNodes> DemoNodes::Create(const std::string& actions_dir) {
  DQUOB_ASSIGN_OR_RETURN(const Schema schema, Atmosphere::GridSchema());
  const NodeOptions options = {
      .name = "model", .listen = {"tcp://127.0.0.1:*"}, .actions_dir = actions_dir};
  DQUOB_ASSIGN_OR_RETURN(Node model, Node::Create(options));
  DQUOB_ASSIGN_OR_RETURN(Node viewer, Node::Create({.name = "viewer"}));
  DQUOB_ASSIGN_OR_RETURN(Publisher publisher,
                         model.Advertise("atmosphere", schema, {.allow_blocking = true}));
  return DemoNodes(std::move(model), std::move(viewer), std::move(publisher));
}

DemoNodes::DemoNodes(Node model, Node viewer, Publisher publisher)
    : model_(std::move(model)), viewer_(std::move(viewer)), publisher_(std::move(publisher)) {}

absl::Status DemoNodes::PublishSteps(int count) {
  absl::Status status;
  for (int i = 0; i < count && status.ok(); ++i) {
    status = publisher_.Publish(atmosphere_.Step());
    status.Update(cli::CheckInterrupt());
  }
  if (!status.ok()) publisher_.Close(status).IgnoreError();
  return status;
}

absl::Status DemoNodes::Subscribe(std::string_view sql, Placement placement,
                                  const Parameters& parameters) {
  const SubscribeOptions options = {
      .from = model_.endpoints(), .parameters = parameters, .placement = placement};
  DQUOB_ASSIGN_OR_RETURN(subscription_, viewer_.Subscribe(sql, options));
  return absl::OkStatus();
}

absl::Status DemoNodes::SetParameters(const Parameters& parameters) {
  return subscription_->SetParameters(parameters);
}

absl::StatusOr<Event> DemoNodes::NextEvent() {
  DQUOB_ASSIGN_OR_RETURN(Item item, subscription_->Next());
  if (Event* event = item.event()) return std::move(*event);
  if (const Gap* gap = item.gap()) return absl::DataLossError(gap->ToString());
  return absl::AbortedError(Cat("the stream ended early: ", item.end()->status.message()));
}

void DemoNodes::Unsubscribe() { subscription_->Close(); }

absl::StatusOr<DemoNodes::Traffic> DemoNodes::Sent() {
  DQUOB_ASSIGN_OR_RETURN(const NodeStats stats, model_.Stats());
  Traffic sent;
  for (const SubscriberStats& subscriber : stats.subscribers) {
    sent.events += subscriber.counters.events_out;
    sent.bytes += subscriber.counters.bytes_out;
  }
  return sent;
}

}  // namespace dquob::demo
