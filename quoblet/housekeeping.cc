#include "quoblet/housekeeping.h"

#include <algorithm>
#include <utility>

#include "channels/net/socket.h"
#include "introspect/window_rules.h"
#include "quoblet/core.h"
#include "quoblet/rule_book.h"
#include "quoblet/source_feed.h"
#include "schemas/status.h"

namespace dquob {
namespace {

// No reader may block it, so publishing never waits.
absl::StatusOr<std::shared_ptr<Channel>> OpenChannel(Core& core, std::string_view name,
                                                     const absl::StatusOr<Schema>& schema) {
  if (!schema.ok()) return schema.status();
  const std::string& node = core.options().name;
  auto spec = std::make_shared<const FeedSpec>(
      FeedSpec{.type = {std::string(name), *schema}, .origin = node});
  auto channel = std::make_shared<Channel>(Stamping{.producer = Producer(node, RandomId())});
  core.directory().Add(
      std::make_shared<SourceFeed>(core, std::move(spec), channel, /*from_clock=*/true));
  return channel;
}

template <typename Row>
void PublishAll(const std::vector<Row>& rows, Channel& channel) {
  if (channel.tap_count() == 0) return;
  for (const Row& row : rows) {
    absl::StatusOr<Record> record = row.ToRecord();
    if (!record.ok()) {
      channel.CountRefused();
      continue;
    }
    Offer event(*std::move(record));
    // It fails only once the channel is closed.
    channel.Publish(event, {}, absl::ZeroDuration()).IgnoreError();
  }
}

const char* NameOf(WindowInfo::Kind kind) {
  switch (kind) {
    case WindowInfo::Kind::kAuto:
      return "auto";
    case WindowInfo::Kind::kRows:
      return "rows";
    case WindowInfo::Kind::kRange:
      return "range";
    case WindowInfo::Kind::kLatest:
      return "latest";
    case WindowInfo::Kind::kDefault:
      break;
  }
  return "default";
}

WindowStats StatsOf(const WindowReport& report) {
  const WindowFigures& figures = report.figures;
  WindowStats stats{.id = report.window_id,
                    .rule_name = report.rule_name,
                    .channel = report.info.channel,
                    .alias = report.info.alias,
                    .kind = NameOf(report.info.kind),
                    .rate = report.rate,
                    .size = figures.size,
                    .held = figures.held,
                    .bytes = figures.bytes,
                    .received = figures.received,
                    .matched = figures.matched,
                    .unmatched = figures.unmatched,
                    .late = figures.late,
                    .evicted = figures.evicted,
                    .ended = figures.ended,
                    .holds_back = figures.holds_back,
                    .miss_probability = report.miss_probability,
                    .warning = report.warning};
  if (report.info.horizon) stats.horizon_ns = report.info.horizon->count();
  if (figures.progress.time_ns != Progress::kNone) stats.progress_ns = figures.progress.time_ns;
  return stats;
}

void Tell(const NodeOptions& options, const std::string& warning) {
  try {
    if (options.on_warning) options.on_warning(warning);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the warning is still in the node's statistics.
  }
}

}  // namespace

Housekeeping::Housekeeping(Core& core) : core_(core), ticker_(core.loop()) {}

absl::Status Housekeeping::OpenChannels() {
  DQUOB_ASSIGN_OR_RETURN(samples_,
                         OpenChannel(core_, WindowSample::kChannel, WindowSample::Type()));
  DQUOB_ASSIGN_OR_RETURN(reports_,
                         OpenChannel(core_, WindowReport::kChannel, WindowReport::Type()));
  return RegisterWindowExtensions(core_.registry(), windows_);
}

void Housekeeping::Start(const Done<>& done) {
  if (absl::Status opened = OpenChannels(); !opened.ok()) return done(std::move(opened));
  const absl::StatusOr<Script> rules = Script::Parse(WindowRules(), "housekeeping");
  if (!rules.ok()) return done(rules.status());
  core_.rules().Deploy({.text = {.script = *rules}}, kNever,
                       [done](const absl::StatusOr<Texts>& names) { done(names.status()); });
}

void Housekeeping::Close() {
  for (const std::shared_ptr<Channel>& channel : {samples_, reports_}) {
    if (channel != nullptr) channel->Forward(End{});
  }
}

void Housekeeping::WatchRule(const std::string& name, const std::shared_ptr<Stage>& stage) {
  Watch(name, stage, /*carries_on=*/false);
}

void Housekeeping::WatchSubscription(uint64_t id, const Stages& stages) {
  for (const auto& [name, stage] : stages) {
    if (!stage->stateful() && stage->windows().empty()) continue;
    Watch(Cat("subscription ", id, stage->named() ? Cat(" ", name) : ""), stage,
          /*carries_on=*/true);
  }
}

void Housekeeping::Watch(std::string name, const std::shared_ptr<Stage>& stage, bool carries_on) {
  if (stage->stateful() && core_.IsOpenToTheWorld()) ticker_.Add(stage);
  ForgetDestroyed();
  const auto known =
      std::ranges::find(watched_, stage, [](const Watched& each) { return each.stage.lock(); });
  if (known != watched_.end()) {
    if (carries_on && known->sampler->CarryOn(stage->windows())) return;
    watched_.erase(known);
  }
  if (stage->windows().empty()) return;
  watched_.push_back(
      {stage, std::make_unique<JoinSampler>(*windows_, std::move(name), stage->windows(), Now())});
  WakeAt(watched_.back().sampler->due());
}

void Housekeeping::ForgetDestroyed() {
  std::erase_if(watched_, [](const Watched& each) { return each.stage.expired(); });
}

void Housekeeping::WakeAt(Instant due) {
  if (due >= wakes_at_ || !core_.IsOpenToTheWorld()) return;
  wakes_at_ = due;
  core_.loop().At(due, [this, due] {
    if (wakes_at_ != due) return;  // An earlier timer took its place.
    wakes_at_ = kNever;
    Sample(Now());
  });
}

void Housekeeping::Sample(Instant now) {
  ForgetDestroyed();
  Observations seen;
  Instant next = kNever;
  for (const auto& [stage, sampler] : watched_) {
    if (sampler->due() <= now) sampler->Poll(now, stage.lock()->task()->totals().stalled_ns, seen);
    next = std::min(next, sampler->due());
  }
  WakeAt(next);
  PublishAll(seen.samples, *samples_);
  PublishAll(seen.reports, *reports_);
  for (const std::string& warning : seen.warnings) Tell(core_.options(), warning);
}

std::vector<WindowStats> Housekeeping::Stats() const {
  std::vector<WindowStats> stats;
  for (const auto& [stage, sampler] : watched_) {
    if (stage.expired()) continue;
    for (const WindowReport& report : sampler->Reports()) stats.push_back(StatsOf(report));
  }
  return stats;
}

}  // namespace dquob
