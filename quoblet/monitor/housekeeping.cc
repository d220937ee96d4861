#include "quoblet/monitor/housekeeping.h"

#include <algorithm>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "introspect/window_rules.h"
#include "query/syntax/ast.h"
#include "quoblet/api/core.h"
#include "quoblet/monitor/stat_channels.h"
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

}  // namespace

Housekeeping::Housekeeping(Core& core)
    : core_(core), cost_collector_(std::make_unique<CostCollector>(core)), ticker_(core.loop()) {}

Housekeeping::~Housekeeping() = default;

absl::Status Housekeeping::AddToNode() {
  DQUOB_RETURN_IF_ERROR(AddWindowChannels());
  DQUOB_RETURN_IF_ERROR(reoptimiser_.AddToNode());
  for (SystemChannelSpec& spec : StatChannels(core_)) {
    DQUOB_RETURN_IF_ERROR(AddChannel(std::move(spec)).status());
  }
  return absl::OkStatus();
}

absl::Status Housekeeping::AddWindowChannels() {
  DQUOB_ASSIGN_OR_RETURN(samples_, AddChannel({WindowSample::kChannel, WindowSample::Type()}));
  DQUOB_ASSIGN_OR_RETURN(reports_, AddChannel({WindowReport::kChannel, WindowReport::Type()}));
  DQUOB_RETURN_IF_ERROR(RegisterWindowFunctions(core_.registry()));
  DQUOB_RETURN_IF_ERROR(AddAction(ResizeAction(windows_)));
  AddRules(WindowRules());
  return absl::OkStatus();
}

void Housekeeping::Start(const Done<>& done) {
  if (!core_.optimisations().introspect) return done(absl::OkStatus());
  if (absl::Status furnished = AddToNode(); !furnished.ok()) return done(std::move(furnished));
  const absl::StatusOr<Script> rules = Script::Parse(rules_text_, "housekeeping");
  if (!rules.ok()) return done(rules.status());
  for (const ast::Statement& rule : rules->tree().statements) rule_names_.push_back(rule.name.text);
  core_.rules().Deploy({.text = {.script = *rules}}, kNever,
                       [done](const absl::StatusOr<Texts>& names) { done(names.status()); });
}

void Housekeeping::Close() {
  for (const std::shared_ptr<SystemChannel>& each : channels_) each->channel()->Forward(End{});
}

absl::StatusOr<std::shared_ptr<SystemChannel>> Housekeeping::AddChannel(SystemChannelSpec spec) {
  DQUOB_RETURN_IF_ERROR(spec.schema.status());
  channels_.push_back(std::make_shared<SystemChannel>(core_, std::move(spec)));
  core_.directory().Add(channels_.back());
  return channels_.back();
}

absl::Status Housekeeping::AddAction(Action action) {
  action_names_.push_back(action.name);
  return core_.registry().Add(std::move(action));
}

bool Housekeeping::IsOwnRule(std::string_view name) const {
  return FindName(name, rule_names_).has_value();
}

absl::Status Housekeeping::CheckSubscription(const Script& script) const {
  for (const ast::Statement& statement : script.tree().statements) {
    for (const ast::Action& action : statement.actions) {
      const std::optional<size_t> own = FindName(action.name.text, action_names_);
      if (action.kind != ast::Action::Kind::kFunc || !own) continue;
      return script.tree().source.Error(action.name.span, "a subscription cannot call ",
                                        action_names_[*own], "; deploy the rule on the node");
    }
  }
  return absl::OkStatus();
}

void Housekeeping::WatchRule(const std::string& name,
                             const std::shared_ptr<RunningRule>& running_rule) {
  Watch(name, running_rule, /*carries_on=*/false);
}

void Housekeeping::WatchSubscription(uint64_t id, const RunningRules& running_rules) {
  if (!running_rules.empty()) cost_collector_->NoteStarted(id);
  for (const auto& [name, running_rule] : running_rules) {
    if (!running_rule->stateful() && running_rule->windows().empty()) continue;
    Watch(Cat("subscription ", id, running_rule->named() ? Cat(" ", name) : ""), running_rule,
          /*carries_on=*/true);
  }
}

void Housekeeping::Watch(std::string name, const std::shared_ptr<RunningRule>& running_rule,
                         bool carries_on) {
  if (running_rule->stateful() && core_.IsOpenToTheWorld()) ticker_.Add(running_rule);
  if (!core_.optimisations().introspect) return;
  if (watched_.size() > 2 * watched_at_last_sweep_) ForgetDestroyed();
  if (const auto known = by_rule_.find(running_rule); known != by_rule_.end()) {
    if (carries_on && known->second->sampler->CarryOn(running_rule->windows())) return;
    watched_.erase(known->second);
    by_rule_.erase(known);
  }
  if (running_rule->windows().empty()) return;
  watched_.push_back({running_rule, std::make_unique<JoinSampler>(*windows_, std::move(name),
                                                                  running_rule->windows(), Now())});
  by_rule_[running_rule] = std::prev(watched_.end());
  WakeAt(watched_.back().sampler->due());
}

void Housekeeping::ForgetDestroyed() {
  std::erase_if(watched_, [&](const Watched& each) {
    return each.running_rule.expired() && by_rule_.erase(each.running_rule) > 0;
  });
  watched_at_last_sweep_ = watched_.size();
}

void Housekeeping::WakeAt(Instant due) {
  // Each wake looks at every join, so those of thousands of joins must not each have their own.
  constexpr Nanos kGrain = JoinSampler::kShortestInterval / 2;
  if (due != kNever) due += kGrain - due.time_since_epoch() % kGrain;
  if (due >= wakes_at_ || !core_.IsOpenToTheWorld()) return;
  wakes_at_ = due;
  core_.loop().At(due, [this, due] {
    if (wakes_at_ != due) return;  // An earlier timer took its place.
    wakes_at_ = kNever;
    SampleWindows(Now());
  });
}

void Housekeeping::Sample(Instant now) {
  if (samples_ != nullptr) SampleWindows(now);
  for (const std::shared_ptr<SystemChannel>& channel : channels_) channel->SampleIfDue(now);
}

void Housekeeping::Report() {
  if (reports_ == nullptr) return;
  ForgetDestroyed();
  for (const auto& [running_rule, sampler] : watched_) PublishAll(sampler->Reports(), *reports_);
  for (const std::shared_ptr<SystemChannel>& channel : channels_) channel->SampleNow();
}

void Housekeeping::SampleWindows(Instant now) {
  ForgetDestroyed();
  Observations seen;
  Instant next = kNever;
  for (const auto& [running_rule, sampler] : watched_) {
    if (sampler->due() <= now)
      sampler->Poll(now, running_rule.lock()->task()->totals().stalled_ns, seen);
    next = std::min(next, sampler->due());
  }
  WakeAt(next);
  PublishAll(seen.samples, *samples_);
  PublishAll(seen.reports, *reports_);
  for (const std::string& warning : seen.warnings) core_.Warn(warning);
}

std::vector<WindowStats> Housekeeping::Stats() const {
  std::vector<WindowStats> stats;
  for (const auto& [running_rule, sampler] : watched_) {
    if (running_rule.expired()) continue;
    for (const WindowReport& report : sampler->Reports()) stats.push_back(StatsOf(report));
  }
  return stats;
}

}  // namespace dquob
