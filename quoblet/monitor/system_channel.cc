#include "quoblet/monitor/system_channel.h"

#include <string>
#include <utility>

#include "channels/session/socket.h"
#include "quoblet/api/core.h"

namespace dquob {

SystemChannel::SystemChannel(Core& core, SystemChannelSpec spec)
    : SourceFeed(
          core,
          std::make_shared<const FeedSpec>(FeedSpec{.type = {std::string(spec.name), *spec.schema},
                                                    .origin = core.options().name}),
          std::make_shared<Channel>(
              Stamping{.producer = Producer(core.options().name, RandomId())}),
          /*from_clock=*/true),
      core_(core),
      period_(spec.period),
      sample_(std::move(spec.sample)) {}

std::shared_ptr<void> SystemChannel::Demand(const Need& /*need*/, StreamBatch& /*batch*/) {
  std::shared_ptr<void> demand = demand_.lock();
  if (demand != nullptr) return demand;
  demand_ = demand = std::make_shared<char>();
  // The reader is attached before the loop's next turn, so it need not wait for its first rows.
  if (sample_) SampleAt(Now());
  return demand;
}

void SystemChannel::SampleAt(Instant due) {
  due_ = due;
  if (!core_.IsOpenToTheWorld()) return;
  const std::weak_ptr self = std::static_pointer_cast<SystemChannel>(shared_from_this());
  core_.loop().At(due, IfAlive(self, [](SystemChannel& channel) { channel.SampleIfDue(Now()); }));
}

void SystemChannel::SampleIfDue(Instant now) {
  if (now < due_) return;
  due_ = kNever;
  if (!is_read() || channel()->ended()) return;
  SystemRows rows;
  sample_(now, rows);
  SampleAt(now + period_);
  Publish(std::move(rows));
}

void SystemChannel::SampleNow() {
  if (due_ == kNever) return;
  due_ = Now();
  SampleIfDue(due_);
}

void SystemChannel::Publish(SystemRows rows) {
  for (absl::StatusOr<Record>& row : rows) {
    if (!row.ok()) {
      channel()->CountRefused();
      continue;
    }
    Offer event(*std::move(row));
    // It fails only once the channel is closed.
    channel()->Publish(event, {}, absl::ZeroDuration()).IgnoreError();
  }
}

}  // namespace dquob
