#include "quoblet/server/stats_screen.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/status.h"
#include "dquob/record_builder.h"
#include "dquob/value_view.h"
#include "quoblet/server/request_names.h"

namespace dquob {
namespace {

bool IsOwnedBy(const std::map<uint64_t, Identity>& owners, uint64_t id, Identity key) {
  const auto owner = owners.find(id);
  return owner != owners.end() && owner->second == key;
}

// The id in a name such as "subscription 7" or "subscription 7 peaks".
std::optional<uint64_t> SubscriptionNamedBy(std::string_view name) {
  constexpr std::string_view kLead = "subscription ";
  if (!name.starts_with(kLead)) return std::nullopt;
  uint64_t id = 0;
  const auto parsed = std::from_chars(name.data() + kLead.size(), name.data() + name.size(), id);
  return parsed.ec == std::errc() ? std::optional(id) : std::nullopt;
}

bool IsInOutline(std::string_view channel, std::string_view column) {
  // A rule's other figures describe its inputs.
  constexpr std::array<std::string_view, 7> kOfARule = {
      "name", "enabled", "waiting", "events_out", "bytes_out", "event_rate_out", "byte_rate_out"};
  return channel == "sys.rules" ? std::ranges::count(kOfARule, column) > 0 : column != "text";
}

template <typename T>
void CopyColumn(const Record& row, std::string_view column, RecordBuilder& into) {
  if (const absl::StatusOr<T> value = row[column].Get<T>(); value.ok()) into.Set(column, *value);
}

std::optional<Record> OutlineOf(std::string_view channel, const Record& row) {
  RecordBuilder builder(row.schema());
  for (const std::string_view column : row.root().field_names()) {
    if (!IsInOutline(channel, column)) continue;
    const ValueView::Kind kind = row[column].kind();
    if (kind == ValueView::Kind::kBool) CopyColumn<bool>(row, column, builder);
    if (kind == ValueView::Kind::kInteger) CopyColumn<int64_t>(row, column, builder);
    if (kind == ValueView::Kind::kReal) CopyColumn<double>(row, column, builder);
    if (kind == ValueView::Kind::kString) CopyColumn<std::string_view>(row, column, builder);
  }
  absl::StatusOr<Record> outline = builder.Finish();
  return outline.ok() ? std::optional(*std::move(outline)) : std::nullopt;
}

}  // namespace

// The figures of a `sys.` channel count the rows that are hidden.
bool StatsScreen::SeesName(std::string_view name) const {
  return may_.reads_all() || (may_.May(Role::kSubscribe, name) && !IsScreenedChannel(name));
}

bool StatsScreen::SeesText(const DeployedRule& rule) const {
  if (may_.reads_all()) return true;
  const absl::StatusOr<Script> script = Script::Parse(rule.text, "rule");
  if (!script.ok()) return false;
  const RequestNames names = NamesInDeployment(*script, "");
  const auto is_seen = [this](const std::string& name) { return SeesName(name); };
  return std::ranges::all_of(names.channels, is_seen) && std::ranges::all_of(names.rules, is_seen);
}

bool StatsScreen::SeesPlan(const std::string& name, const DeployedRule& rule) const {
  if (!SeesName(name) || !SeesText(rule)) return false;
  if (rule.parameters.empty() || may_.May(Role::kAdmin, name)) return true;
  // A rule keeps the parameters of the whole text that it came in.
  const absl::StatusOr<Script> script = Script::Parse(rule.text, "rule");
  return script.ok() && script->ParameterNames().empty();
}

bool StatsScreen::SeesLink(uint64_t id) const {
  return may_.reads_all() || IsOwnedBy(owners_.links, id, key_);
}

// A deployed rule may have a name like a subscription's, and then both must be open to the key.
bool StatsScreen::SeesPartsOf(const std::string& rule_name) const {
  const std::optional<uint64_t> id = SubscriptionNamedBy(rule_name);
  if (id && OfSubscription(*id) != Sight::kAll) return false;
  return rules_.Has(rule_name) ? SeesPlan(rule_name, *rules_.Find(rule_name)) : id.has_value();
}

StatsScreen::Sight StatsScreen::OfRule(const std::string& name) const {
  if (!rules_.Has(name)) {
    // It is a JetStream worker, whose name is that of its results and then its role in brackets.
    if (may_.reads_all()) return Sight::kAll;
    return SeesName(name.substr(0, name.rfind(" ("))) ? Sight::kOutline : Sight::kNothing;
  }
  if (!SeesName(name)) return Sight::kNothing;
  return SeesText(*rules_.Find(name)) ? Sight::kAll : Sight::kOutline;
}

StatsScreen::Sight StatsScreen::OfSubscription(uint64_t id) const {
  if (IsOwnedBy(owners_.subscriptions, id, key_)) return Sight::kAll;
  const SubscriptionPart* part = subscriptions_.Find(id);
  const auto administers = [this](const std::string& name) { return may_.May(Role::kAdmin, name); };
  if (part != nullptr && !part->source_names().empty() &&
      std::ranges::all_of(part->source_names(), administers)) {
    return Sight::kAll;
  }
  return may_.reads_all() ? Sight::kOutline : Sight::kNothing;
}

// The reason for a wait can be the error of an input's own input, a list of the node's channels, or
// a parameter's value.
void StatsScreen::Trim(RuleStats& rule) const {
  const DeployedRule* const deployed = rules_.Find(rule.name);
  if (may_.reads_all() && deployed != nullptr && SeesPlan(rule.name, *deployed)) return;
  if (!rule.waiting.empty()) rule.waiting = kScreenedWait;
  if (OfRule(rule.name) == Sight::kAll) return;
  rule = {
      .name = rule.name,
      .enabled = rule.enabled,
      .counters = {.events_out = rule.counters.events_out, .bytes_out = rule.counters.bytes_out},
      .waiting = rule.waiting};
}

NodeStats StatsScreen::Pass(NodeStats stats) const {
  if (may_.administers_all()) return stats;
  std::erase_if(stats.channels, [&](const ChannelStats& one) { return !SeesName(one.name); });
  std::erase_if(stats.rules,
                [&](const RuleStats& one) { return OfRule(one.name) == Sight::kNothing; });
  for (RuleStats& rule : stats.rules) Trim(rule);
  std::erase_if(stats.subscribers, [&](const SubscriberStats& one) {
    return OfSubscription(one.id) == Sight::kNothing;
  });
  for (SubscriberStats& subscriber : stats.subscribers) {
    if (OfSubscription(subscriber.id) == Sight::kAll) continue;
    subscriber.text.clear();
    subscriber.moved.clear();
  }
  std::erase_if(stats.windows, [&](const WindowStats& one) { return !SeesPartsOf(one.rule_name); });
  std::erase_if(stats.links, [&](const LinkStats& one) { return !SeesLink(one.id); });
  return stats;
}

StatsScreen::Sight StatsScreen::OfRow(std::string_view channel, const Record& row) const {
  const auto text = [&](std::string_view column) {
    return row[column].Get<std::string>().value_or("");
  };
  const auto id = [&] { return row["id"].Get<uint64_t>().value_or(0); };
  const auto all_if = [](bool is_seen) { return is_seen ? Sight::kAll : Sight::kNothing; };
  if (may_.administers_all() || channel == "sys.node") return Sight::kAll;
  if (channel == "sys.channels") return all_if(SeesName(text("name")));
  if (channel == "sys.rules") return OfRule(text("name"));
  if (channel == "sys.subscribers") return OfSubscription(id());
  if (channel == "sys.links") return all_if(SeesLink(id()));
  return all_if(SeesPartsOf(text("rule_name")));
}

std::optional<Record> StatsScreen::Pass(std::string_view channel, const Record& row) const {
  const Sight sight = OfRow(channel, row);
  if (sight == Sight::kNothing) return std::nullopt;
  return sight == Sight::kAll ? row : OutlineOf(channel, row);
}

}  // namespace dquob
