#include "tests/introspect/rig.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "channels/zmq/system_env.h"
#include "dquob/record_builder.h"
#include "quoblet/api/handles.h"
#include "quoblet/api/node_root.h"
#include "quoblet/monitor/housekeeping.h"
#include "tests/support/status_matchers.h"

namespace dquob {

HousekeepingRig::HousekeepingRig(NodeOptions options) {
  options.workers = 0;
  options.on_warning = [this](std::string_view warning) { warnings_.emplace_back(warning); };
  root_ = std::make_shared<NodeRoot>(std::move(options), Optimisations(), NewSystemEnv());
  EXPECT_OK(root_->Start());
  const Schema schema = Must(Schema::FromText("table E { t: long; k: long; }"));
  const ChannelOptions channel{.allow_blocking = true, .time = "t", .lateness = absl::Hours(1000)};
  for (const char* name : {"a", "b"}) {
    publishers_.emplace(name, Must(OpenPublisher(root_, name, schema, channel)));
  }
}

HousekeepingRig::~HousekeepingRig() { root_->Stop(); }

absl::Status HousekeepingRig::Deploy(std::string_view text) {
  absl::Status status = DeployRules(root_, text, {}).status();
  now_ = std::max(now_, Now());
  return status;
}

Rule HousekeepingRig::Find(std::string_view rule) { return Must(OpenRule(root_, rule, {})); }

absl::StatusOr<Subscription> HousekeepingRig::Subscribe(std::string_view sql,
                                                        const SubscribeOptions& options) {
  absl::StatusOr<Subscription> subscription = OpenSubscription(root_, sql, options);
  now_ = std::max(now_, Now());
  return subscription;
}

void HousekeepingRig::Publish(const std::string& channel, absl::Duration timestamp, int64_t key) {
  Publisher& publisher = publishers_.at(channel);
  RecordBuilder builder(publisher.schema());
  builder.Set("t", absl::ToInt64Nanoseconds(timestamp)).Set("k", key);
  ASSERT_OK(publisher.Publish(Must(builder.Finish())));
}

void HousekeepingRig::Publish(const std::string& channel, int count, double first, double last) {
  for (int i = 0; i < count; ++i) {
    Publish(channel, absl::Seconds(first + (last - first) * i / std::max(count - 1, 1)));
  }
}

void HousekeepingRig::Pass(absl::Duration elapsed) {
  now_ += ToNanos(elapsed);
  EXPECT_OK(root_->caller.Ask([this](const Done<>& done) {
    root_->housekeeping.Sample(now_);
    done(absl::OkStatus());
  }));
}

NodeStats HousekeepingRig::Stats() {
  return Must(root_->caller.Ask<absl::StatusOr<NodeStats>>(
      [this](const auto& done) { done(root_->housekeeping.Stats()); }));
}

WindowStats HousekeepingRig::Window(std::string_view channel, std::string_view rule) {
  for (const WindowStats& window : Stats().windows) {
    if (window.channel == channel && (rule.empty() || window.rule_name == rule)) return window;
  }
  ADD_FAILURE() << "there is no window on " << channel;
  return {};
}

std::optional<uint64_t> HousekeepingRig::Size(std::string_view channel, std::string_view rule) {
  return Window(channel, rule).size;
}

std::vector<std::string> TakeEvents(Subscription& subscription) {
  std::vector<std::string> events;
  while (true) {
    const absl::StatusOr<Item> item = subscription.Next(absl::ZeroDuration());
    if (!item.ok() || item->end() != nullptr) return events;
    if (const Event* event = item->event()) events.push_back(event->record.ToJson());
  }
}

}  // namespace dquob
