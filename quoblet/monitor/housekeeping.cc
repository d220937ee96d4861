#include "quoblet/monitor/housekeeping.h"

#include <algorithm>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "introspect/window_rules.h"
#include "quoblet/monitor/costs.h"
#include "quoblet/monitor/stat_channels.h"
#include "quoblet/monitor/stats.h"
#include "quoblet/placement/cost_collector.h"
#include "quoblet/rules/rule_book.h"

namespace dquob {
namespace {

template <typename Row>
void PublishAll(const std::vector<Row>& rows, SystemChannel& channel) {
  if (!channel.is_read()) return;
  SystemRows records;
  for (const Row& row : rows) records.push_back(row.ToRecord());
  channel.Publish(std::move(records));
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

WindowStats WindowStatsOf(const WindowReport& report) {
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

}  // namespace

Housekeeping::Housekeeping(Engine& engine, Directory& directory, RuleCompiler& compiler,
                           RuleBook& rules, const Observed& node)
    : engine_(engine), directory_(directory), compiler_(compiler), rules_(rules), node_(node) {
  engine_.observer = this;
  node_.costs.CompareWith([this](const Script& script) -> std::optional<double> {
    const std::string text = script.Canonical();
    for (const SubscriberStats& subscriber : CollectSubscribers(node_, CostReader(node_))) {
      const std::optional<double>& ert = subscriber.costs.measured_ert_ns;
      if (ert && subscriber.text == text) return ert;
    }
    return std::nullopt;
  });
}

absl::Status Housekeeping::AddToNode() {
  DQUOB_RETURN_IF_ERROR(AddWindowChannels());
  DQUOB_RETURN_IF_ERROR(reoptimiser_.AddToNode(*this));
  for (SystemChannelSpec& spec : StatChannels(node_)) {
    DQUOB_RETURN_IF_ERROR(AddChannel(std::move(spec)).status());
  }
  return absl::OkStatus();
}

absl::Status Housekeeping::AddWindowChannels() {
  DQUOB_ASSIGN_OR_RETURN(samples_, AddChannel({WindowSample::kChannel, WindowSample::Type()}));
  DQUOB_ASSIGN_OR_RETURN(reports_, AddChannel({WindowReport::kChannel, WindowReport::Type()}));
  DQUOB_RETURN_IF_ERROR(RegisterWindowFunctions(compiler_.registry()));
  DQUOB_RETURN_IF_ERROR(AddAction(ResizeAction(windows_)));
  AddRules(WindowRules());
  return absl::OkStatus();
}

void Housekeeping::Start(const Done<>& done) {
  if (!engine_.settings.optimisations.introspect) return done(absl::OkStatus());
  if (absl::Status added = AddToNode(); !added.ok()) return done(std::move(added));
  const absl::StatusOr<Script> rules = Script::Parse(rules_text_, "housekeeping");
  if (!rules.ok()) return done(rules.status());
  for (const Script::Statement& rule : rules->statements()) rules_.AllowSystemName(rule.name);
  rules_.Deploy({.text = {.script = *rules}}, kNever,
                [done](const absl::StatusOr<Texts>& names) { done(names.status()); });
}

void Housekeeping::Close() {
  for (const std::shared_ptr<SystemChannel>& each : channels_) each->channel()->Forward(End{});
}

absl::StatusOr<std::shared_ptr<SystemChannel>> Housekeeping::AddChannel(SystemChannelSpec spec) {
  DQUOB_RETURN_IF_ERROR(spec.schema.status());
  channels_.push_back(std::make_shared<SystemChannel>(engine_, std::move(spec)));
  directory_.Add(channels_.back());
  return channels_.back();
}

absl::Status Housekeeping::AddAction(Action action) {
  return compiler_.AddNodeAction(std::move(action));
}

void Housekeeping::OnRuleCompiled(const std::string& name, CompiledRule& rule) {
  reoptimiser_.WatchRule(name, rule);
}

void Housekeeping::OnRuleInstalled(const std::string& name,
                                   const std::shared_ptr<RunningRule>& rule) {
  Watch(name, rule, /*carries_on=*/false);
}

void Housekeeping::OnQueryCompiled(uint64_t id, std::span<CompiledRule> rules, bool carries_on) {
  reoptimiser_.WatchSubscription(id, rules, carries_on);
}

std::string Housekeeping::ExplainCosts(const RunningRule& rule) {
  return dquob::ExplainCosts(node_, rule);
}

void Housekeeping::OnQueryInstalled(uint64_t id, const RunningRules& rules) {
  if (!rules.empty()) node_.costs.NoteStarted(id);
  for (const auto& [name, rule] : rules) {
    if (!rule->stateful() && rule->windows().empty()) continue;
    Watch(Cat("subscription ", id, rule->named() ? Cat(" ", name) : ""), rule,
          /*carries_on=*/true);
  }
}

void Housekeeping::Watch(std::string name, const std::shared_ptr<RunningRule>& rule,
                         bool carries_on) {
  if (!engine_.settings.optimisations.introspect) return;
  if (watched_.size() > 2 * watched_at_last_sweep_) ForgetDestroyed();
  if (const auto known = by_rule_.find(rule); known != by_rule_.end()) {
    if (carries_on && known->second->sampler->CarryOn(rule->windows())) return;
    watched_.erase(known->second);
    by_rule_.erase(known);
  }
  if (rule->windows().empty()) return;
  watched_.push_back({rule, std::make_unique<JoinSampler>(*windows_, std::move(name),
                                                          rule->windows(), engine_.env.Now())});
  by_rule_[rule] = std::prev(watched_.end());
  WakeAt(watched_.back().sampler->due());
}

void Housekeeping::ForgetDestroyed() {
  std::erase_if(watched_, [&](const Watched& each) {
    return each.rule.expired() && by_rule_.erase(each.rule) > 0;
  });
  watched_at_last_sweep_ = watched_.size();
}

void Housekeeping::WakeAt(Instant due) {
  // Each wake looks at every join, so those of thousands of joins must not each have their own.
  constexpr Nanos kGrain = JoinSampler::kShortestInterval / 2;
  if (due != kNever) due += kGrain - due.time_since_epoch() % kGrain;
  if (due >= wakes_at_ || !engine_.settings.IsOpenToTheWorld()) return;
  wakes_at_ = due;
  engine_.env.loop().At(due, [this, due] {
    if (wakes_at_ != due) return;  // An earlier timer took its place.
    wakes_at_ = kNever;
    SampleWindows(engine_.env.Now());
  });
}

void Housekeeping::Sample(Instant now) {
  if (samples_ != nullptr) SampleWindows(now);
  for (const std::shared_ptr<SystemChannel>& channel : channels_) channel->SampleIfDue(now);
}

void Housekeeping::Report() {
  if (reports_ == nullptr) return;
  ForgetDestroyed();
  for (const auto& [rule, sampler] : watched_) PublishAll(sampler->Reports(), *reports_);
  for (const std::shared_ptr<SystemChannel>& channel : channels_) channel->SampleNow();
}

void Housekeeping::SampleWindows(Instant now) {
  ForgetDestroyed();
  Observations seen;
  Instant next = kNever;
  for (const auto& [rule, sampler] : watched_) {
    if (sampler->due() <= now) sampler->Poll(now, rule.lock()->task()->totals().stalled_ns, seen);
    next = std::min(next, sampler->due());
  }
  WakeAt(next);
  PublishAll(seen.samples, *samples_);
  PublishAll(seen.reports, *reports_);
  for (const std::string& warning : seen.warnings) engine_.settings.Warn(warning);
}

NodeStats Housekeeping::Stats() const {
  std::vector<WindowStats> stats;
  for (const auto& [rule, sampler] : watched_) {
    if (rule.expired()) continue;
    for (const WindowReport& report : sampler->Reports()) stats.push_back(WindowStatsOf(report));
  }
  return CollectStats(node_, std::move(stats));
}

}  // namespace dquob
