#include "quoblet/monitor/system_channel.h"

#include <string>
#include <utility>

#include "channels/session/socket.h"

namespace dquob {

SystemChannel::SystemChannel(Engine& engine, SystemChannelSpec spec)
    : SourceFeed(
          engine.env, engine.settings, engine.scheduler,
          NewRun({.type = {std::string(spec.name), *spec.schema},
                  .origin = engine.settings.options.name},
                 engine.env),
          std::make_shared<Channel>(
              Stamping{.producer = Producer(engine.settings.options.name, engine.env.RandomId())},
              std::nullopt, engine.env.clock()),
          /*from_clock=*/true),
      engine_(engine),
      period_(spec.period),
      sample_(std::move(spec.sample)) {}

std::shared_ptr<void> SystemChannel::Demand(const Need& /*need*/, const Wait* /*wait*/,
                                            StreamBatch& /*batch*/) {
  std::shared_ptr<void> demand = demand_.lock();
  if (demand != nullptr) return demand;
  demand_ = demand = std::make_shared<char>();
  // The reader is attached before the loop's next turn, so it need not wait for its first rows.
  if (sample_) SampleAt(engine_.env.Now());
  return demand;
}

void SystemChannel::SampleAt(Instant due) {
  due_ = due;
  if (!engine_.settings.IsOpenToTheWorld()) return;
  const std::weak_ptr self = std::static_pointer_cast<SystemChannel>(shared_from_this());
  engine_.env.loop().At(due, IfAlive(self, [](SystemChannel& channel) {
                          channel.SampleIfDue(channel.engine_.env.Now());
                        }));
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
  due_ = engine_.env.Now();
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
