#include "query/operators/actions.h"

#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "query/operators/inner_emitter.h"
#include "query/operators/project.h"

namespace dquob {
namespace {

class Actions final : public Filter {
 public:
  Actions(std::unique_ptr<Filter> query, std::vector<ActionStep> steps)
      : query_(std::move(query)), steps_(std::move(steps)), records_(steps_.size()) {}

  void Consume(size_t input, Item item, Emitter& out) override {
    if (query_ == nullptr) {
      Take(std::move(item), out);
      return;
    }
    InnerEmitter inner(out, [&](Item&& result) { Take(std::move(result), out); });
    query_->Consume(input, std::move(item), inner);
  }

  void Tick(Instant now, Emitter& out) override {
    if (query_ == nullptr) return;
    InnerEmitter inner(out, [&](Item&& result) { Take(std::move(result), out); });
    query_->Tick(now, inner);
  }

  void HeardIdle(size_t input, Instant when) override {
    if (query_) query_->HeardIdle(input, when);
  }

  // An action whose arguments are unchanged goes on with whatever state it keeps.
  void Inherit(Filter& previous) override {
    auto* before = dynamic_cast<Actions*>(&previous);
    if (before == nullptr) return;
    if (query_ && before->query_) query_->Inherit(*before->query_);
    for (size_t i = 0; i < steps_.size(); ++i) {
      auto* call = std::get_if<CallStep>(&steps_[i]);
      if (call == nullptr) continue;
      auto& old = std::get<CallStep>(before->steps_[i]);
      // The later actions would be bound to another input.
      if (call->bound.output.fingerprint() != old.bound.output.fingerprint()) return;
      if (call->arguments == old.arguments) std::swap(call->bound, old.bound);
    }
  }

  void Abandon(Emitter& out) override {
    if (query_) query_->Abandon(out);
  }

 private:
  void Take(Item&& item, Emitter& out) {
    if (item.event() == nullptr) {
      out.Emit(std::move(item));
      return;
    }
    Apply(0, std::move(*item.event()), out);
    for (const SwitchStep* step : reached_) out.Switch(step->rule, step->enabled);
    reached_.clear();
  }

  // Runs the steps from `next` on.
  void Apply(size_t next, Event&& event, Emitter& out) {
    while (next < steps_.size() && std::holds_alternative<SwitchStep>(steps_[next])) {
      reached_.push_back(&std::get<SwitchStep>(steps_[next++]));
    }
    if (next == steps_.size()) {
      out.Emit(std::move(event));
      return;
    }
    std::vector<Record>& records = records_[next];
    out.BeginAction();
    const absl::Status status = std::get<CallStep>(steps_[next]).bound.run(event, records);
    out.EndAction();
    if (!status.ok()) out.Emit(FailureGap(status));
    for (Record& record : records) {
      Apply(next + 1, {.envelope = event.envelope, .record = std::move(record)}, out);
    }
    records.clear();
  }

  std::unique_ptr<Filter> query_;
  std::vector<ActionStep> steps_;
  // Both are empty between events, and kept for their memory.
  std::vector<std::vector<Record>> records_;  // What each step gave.
  std::vector<const SwitchStep*> reached_;
};

}  // namespace

std::unique_ptr<Filter> MakeActions(std::unique_ptr<Filter> query, std::vector<ActionStep> steps) {
  return std::make_unique<Actions>(std::move(query), std::move(steps));
}

}  // namespace dquob
