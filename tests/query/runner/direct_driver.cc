#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/names.h"
#include "base/status.h"
#include "query/compiler.h"
#include "query/expr/annex.h"
#include "query/expr/event_budget.h"
#include "query/registry.h"
#include "query/script.h"
#include "query/stamp.h"
#include "tests/query/runner/driver.h"
#include "tests/query/runner/extensions.h"
#include "tests/query/runner/recorder.h"
#include "tests/query/runner/source.h"

namespace dquob {
namespace {

// What `rule` makes of an item on one input.
Recorder Feed(CompiledRule& rule, size_t input, const Item& item, const Limits& limits) {
  Recorder out;
  const expr::EventBudget budget(limits);
  const Event* event = item.event();
  Predicate* predicate = rule.inputs[input].predicate.get();
  if (event != nullptr && predicate != nullptr &&
      !predicate->Accepts(event->record.bytes().data(), event->envelope)) {
    return out;
  }
  if (rule.filter) {
    rule.filter->Consume(input, item, out);
  } else {
    out.Emit(item);
  }
  return out;
}

class DirectDriver final : public Driver {
 public:
  explicit DirectDriver(DirectOptions options) : options_(options) {}

  absl::StatusOr<Schema> Start(const SqlCase& test) override {
    sql_ = test.sql;
    channels_ = test.channels;
    sources_ = channels_.size();
    parameters_ = test.parameters;
    DQUOB_ASSIGN_OR_RETURN(rules_, CompileText(sql_));
    for (const CompiledRule& rule : rules_) {
      enabled_[rule.output.name] = rule.enabled;
      channels_.push_back(rule.output);
    }
    return std::ranges::find_if(rules_, &CompiledRule::is_last)->output.schema;
  }

  absl::Status Push(const std::string& channel, const Record& record) override {
    const ChannelType& type = *std::ranges::find(channels_, channel, &ChannelType::name);
    const uint64_t sequence = sequences_[channel]++;
    Envelope envelope{.sequence = sequence, .producer = {"test", 1}};
    DQUOB_ASSIGN_OR_RETURN(envelope.time_ns, Stamped(type.time_field, record, 0));
    DQUOB_ASSIGN_OR_RETURN(envelope.step,
                           Stamped(type.step_field, record, static_cast<int64_t>(sequence)));
    DQUOB_RETURN_IF_ERROR(Publish(channel, Event{envelope, record}));
    for (const auto& [rule, enabled] : std::exchange(switches_, {})) enabled_[rule] = enabled;
    return absl::OkStatus();
  }

  absl::Status SetParameters(const Parameters& changed) override {
    for (const auto& [name, value] : changed) parameters_[name] = value;
    DQUOB_ASSIGN_OR_RETURN(std::vector<CompiledRule> rules, CompileText(sql_));
    for (size_t i = 0; i < rules.size(); ++i) {
      if (rules[i].filter && rules_[i].filter) rules[i].filter->Inherit(*rules_[i].filter);
    }
    rules_ = std::move(rules);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Item>> Finish() override {
    for (size_t i = 0; i < sources_; ++i) DQUOB_RETURN_IF_ERROR(Publish(channels_[i].name, End{}));
    if (std::ranges::count_if(results_, [](const Item& item) { return item.end(); }) != 1 ||
        results_.back().end() == nullptr) {
      return absl::InternalError("the results do not have one End, last");
    }
    DQUOB_RETURN_IF_ERROR(results_.back().end()->status);
    std::erase_if(results_, [](const Item& item) { return item.end() || item.progress(); });
    return results_;
  }

  bool InLockStep() const override { return true; }

 private:
  static absl::StatusOr<int64_t> Stamped(const std::string& field, const Record& record,
                                         int64_t otherwise) {
    if (field.empty()) return otherwise;
    DQUOB_ASSIGN_OR_RETURN(const auto stamp, Stamp::Compile(field, "stamp", record.schema()));
    return stamp->Of(record.bytes().data()).value_or(otherwise);
  }

  absl::StatusOr<std::vector<CompiledRule>> CompileText(const std::string& sql) const {
    const auto find = [&](std::string_view name) -> absl::StatusOr<ChannelType> {
      std::vector<std::string> names;
      names.reserve(channels_.size());
      for (const ChannelType& channel : channels_) names.push_back(channel.name);
      if (const auto found = FindName(name, names)) return channels_[*found];
      return absl::NotFoundError(Cat("there is no channel '", name, "'", Suggestion(name, names)));
    };
    DQUOB_ASSIGN_OR_RETURN(const Script script, Script::Parse(sql, "query"));
    return Compile(script, {.find_channel = find,
                            .registry = &TestRegistry(),
                            .parameters = parameters_,
                            .optimise = options_.optimise,
                            .reads_other_nodes = options_.push_down,
                            .has_private_views = true});
  }

  // Nothing if it is left out.
  absl::StatusOr<std::optional<Item>> Fetched(const CompiledInput& input, const Item& item) const {
    const bool is_of_a_view = enabled_.contains(input.channel);
    if (!options_.push_down || item.event() == nullptr || is_of_a_view) return item;
    const ChannelType& type = *std::ranges::find(channels_, input.channel, &ChannelType::name);
    DQUOB_ASSIGN_OR_RETURN(std::optional<Event> sent, AsSent(type, input.need, *item.event(),
                                                             options_.relays, options_.limits));
    if (!sent) return std::nullopt;
    if (options_.annexes != nullptr && !expr::Annex(sent->record.bytes().data()).empty()) {
      ++*options_.annexes;
    }
    return Item(*std::move(sent));
  }

  absl::Status Publish(const std::string& source, const Item& item) {
    const bool hidden_by_rule = enabled_.contains(source);
    return hidden_by_rule ? absl::OkStatus() : Deliver(source, item);
  }

  absl::Status Deliver(const std::string& channel, const Item& item) {
    for (CompiledRule& rule : rules_) {
      if (item.event() != nullptr && !enabled_[rule.output.name]) continue;
      for (size_t i = 0; i < rule.inputs.size(); ++i) {
        if (rule.inputs[i].channel != channel) continue;
        DQUOB_ASSIGN_OR_RETURN(const std::optional<Item> fetched, Fetched(rule.inputs[i], item));
        if (!fetched) continue;
        const Recorder out = Feed(rule, i, *fetched, options_.limits);
        switches_.insert(switches_.end(), out.switches.begin(), out.switches.end());
        for (const Item& result : out.items) {
          if (rule.is_last) results_.push_back(result);
          DQUOB_RETURN_IF_ERROR(Deliver(rule.output.name, result));
        }
      }
    }
    return absl::OkStatus();
  }

  const DirectOptions options_;
  std::string sql_;
  std::vector<ChannelType> channels_;  // The sources, and then the rules' own.
  size_t sources_ = 0;
  Parameters parameters_;
  std::vector<CompiledRule> rules_;
  std::map<std::string, bool> enabled_;
  std::map<std::string, uint64_t> sequences_;
  std::vector<std::pair<std::string, bool>> switches_;  // To take effect after this event.
  std::vector<Item> results_;
};

}  // namespace

std::unique_ptr<Driver> MakeDirectDriver(DirectOptions options) {
  return std::make_unique<DirectDriver>(options);
}

}  // namespace dquob
