#include "query/over/over.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "channels/late_join.h"
#include "channels/stamping.h"
#include "query/expr/compiled.h"
#include "query/expr/event_budget.h"
#include "query/operators/loss_report.h"
#include "query/over/partition_table.h"
#include "query/state/until.h"

namespace dquob::over {
namespace {

// Beyond every row, and every frame around one.
constexpr Wide kEndOfTime = Wide{1} << 100;

expr::Nodes AllValues(const Plan& plan) {
  expr::Nodes nodes = plan.keys;
  for (const SortKey& key : plan.order) nodes.push_back(key.value);
  for (const Call& call : plan.calls) std::ranges::copy(call.Inputs(), std::back_inserter(nodes));
  return nodes;
}

// Whether the rows that one plan holds are those that the other needs.
bool HoldAlike(const Plan& a, const Plan& b) {
  const auto alike = [](const Call& x, const Call& y) {
    return x.frame == y.frame && (x.function != Function::kShift || x.amount == y.amount);
  };
  return std::ranges::equal(a.calls, b.calls, alike) && (!a.top || (b.top && *b.top <= *a.top));
}

class Over final : public RowStage {
 public:
  Over(Plan plan, std::unique_ptr<RowSink> next_stage)
      : RowStage(std::move(next_stage)),
        plan_(std::move(plan)),
        setup_(plan_),
        values_(AllValues(plan_)),
        key_codec_(KindsOf(plan_.keys)),
        order_codec_(plan_.order),

        keeps_ties_(std::ranges::count(plan_.calls, Function::kRank, &Call::function) > 0),
        state_{.table = PartitionTable(plan_),
               .losses = LossReport(plan_.distinct
                                        ? LossReport::Words{"a SELECT DISTINCT", "sets of values"}
                                        : LossReport::Words{"a window function", "partitions"})} {
    results_.values.resize(plan_.slots.size());
  }

  void TakeRow(const expr::Row& row, std::span<const Event* const> events, const Envelope& envelope,
               Emitter& out) override {
    if (state_.finished) return;
    state_.inputs = row.inputs.size();
    state_.latest = std::max(plan_.clock.Of(envelope), state_.latest.value_or(Progress::kNone));
    if (const std::optional<Wide> window = WindowOf(envelope)) {
      Add(*window, row, events, envelope, out);
      if (plan_.memory != nullptr && plan_.memory->must_shed()) Shed();
    }
    state_.losses.CountRow(next(), out);
  }

  void TakeMark(Item mark, Emitter& out) override {
    if (state_.finished) return;
    if (const Progress* progress = mark.progress()) {
      Raise(state_.progress, *progress);
      Reach(plan_.clock.Of(state_.progress), out);
      return PassProgress(out);
    }
    if (const Progress* unseen = AsLateJoin(mark)) {
      Raise(state_.unseen, *unseen);
    } else if (Gap* gap = mark.gap(); gap != nullptr && gap->until) {
      gap->until = kForEver;
    } else if (const End* end = mark.end()) {
      if (end->status.ok()) Reach(kEndOfTime, out);
      GiveUp(Loss::kCutShort, out);
    }
    next().TakeMark(std::move(mark), out);
  }

  void Tick(Emitter& out) override {
    Shed();
    state_.losses.Flush(next(), out);
    RowStage::Tick(out);
  }

  void Inherit(RowSink& previous) override {
    RowStage::Inherit(previous);
    auto& before = static_cast<Over&>(previous);
    state_ = std::move(before.state_);
    before.state_.finished = true;
    // The partitions point to the earlier layouts.
    for (size_t i = 0; i < setup_.uses.size(); ++i) {
      if (setup_.uses[i].layout == nullptr) continue;
      *before.setup_.uses[i].layout = std::move(*setup_.uses[i].layout);
      setup_.uses[i].layout = before.setup_.uses[i].layout;
    }
    if (!state_.latest || HoldAlike(before.plan_, plan_)) return;
    state_.losses.AddUncounted(Loss::kResized);
    state_.losses.Add(Loss::kResized, LoseAll(), kForEver);
    const Wide last = plan_.grid ? plan_.grid->LastBegun(*state_.latest) : 0;
    state_.table.Unseal();
    // Even the partitions that had been forgotten may have had rows in the new frames.
    if (plan_.grid || plan_.top || setup_.lookout.clock_behind)
      state_.table.Spoil(setup_, last, *state_.latest);
    state_.sealed_by = Loss::kStraddled;
  }

  void Abandon(Emitter& out) override {
    if (!state_.finished) GiveUp(Loss::kAbandoned, out);
    RowStage::Abandon(out);
  }

 private:
  // A row that progress has yet to pass.
  struct Early {
    bool operator>(const Early& other) const {
      return std::tie(at, row->order, arrival) >
             std::tie(other.at, other.row->order, other.arrival);
    }

    int64_t at;
    uint64_t arrival;
    RowPtr row;
    PartPtr part;
  };
  // A partition, and the clock of one of its rows.
  struct Visit {
    int64_t at;
    PartPtr part;
  };
  // All that outlives a change of parameters.
  struct State {
    PartitionTable table;
    LossReport losses;
    // With Pace::kClock, a row is in each of these in turn. The first is a heap.
    std::vector<Early> early;
    std::deque<Visit> due;
    std::deque<Visit> expiring;
    uint64_t arrivals = 0;
    size_t inputs = 0;              // Of each row.
    Progress progress;              // Of the rows.
    std::optional<int64_t> latest;  // By the clock.
    Progress emitted;
    Progress unseen;  // The rows that came before the query did.
    Loss sealed_by = Loss::kMemory;
    bool finished = false;
  };

  // Nothing if the row is too late.
  std::optional<Wide> WindowOf(const Envelope& envelope) {
    const int64_t at = plan_.clock.Of(envelope);
    if (plan_.grid && (at < recent_.from || at >= recent_.to)) {
      const Wide window = plan_.grid->LastBegun(at);
      recent_ = {window, plan_.grid->Start(window), plan_.grid->End(window)};
    }
    const bool late = plan_.pace == Pace::kClock
                          ? plan_.clock.IsLate(envelope, state_.progress)
                          : plan_.grid && recent_.to <= plan_.clock.Of(state_.progress);
    if (!late) return recent_.window;
    state_.losses.Add(LateBy(plan_.clock), 1);
    return std::nullopt;
  }

  void Add(Wide window, const expr::Row& row, std::span<const Event* const> events,
           const Envelope& envelope, Emitter& out) {
    const std::span<const expr::Value> values = values_.Evaluate(row);
    if (values.empty() && !values_.error().ok()) {
      return next().TakeMark(FailureGap(values_.error()), out);
    }
    const std::string_view key = key_codec_.Encode(values.first(plan_.keys.size()));
    const PartPtr* found = state_.table.Find(setup_, window, key);
    if (found == nullptr) return state_.losses.Add(state_.sealed_by, 1, Until(window));
    Part& part = **found;
    const std::span<const expr::Value> keys = values.subspan(plan_.keys.size(), plan_.order.size());
    const std::string_view order = order_codec_.Encode(keys);
    if (plan_.top && IsBeyondTop(part, order)) return;
    part.last_clock = std::max(part.last_clock, plan_.clock.Of(envelope));

    RowPtr held = spare_ != nullptr ? std::move(spare_) : std::make_unique<WindowRow>();
    held->envelope = envelope;
    held->envelope.late_time |= envelope.time_ns < state_.emitted.time_ns;
    held->envelope.late_step |= envelope.step < state_.emitted.step;
    held->order = order;
    held->key_bytes = order.size();
    if (plan_.breaks_ties) AppendTieBreak(events, envelope, held->order);
    if (!keys.empty() && plan_.order[0].value->kind() != expr::Kind::kText) held->range = keys[0];
    held->inputs.Keep(events, 0, values.subspan(plan_.keys.size() + keys.size()),
                      setup_.input_kinds);
    if (plan_.pace == Pace::kArrival && !setup_.lookout.waits()) {
      WindowRow& pushed = *held;
      part.partition.Push(std::move(held));
      // The row is not copied. Its result is right even if the partition cannot go on.
      const bool fits = state_.table.Charge(pushed);
      PassOn(part, row, events, out);
      return Settle(*found, fits);
    }
    held->row.Keep(events, row.inputs.size(), row.supplied, plan_.slots);
    state_.table.Hold(part, *held);
    if (!state_.table.Charge(*held) || !state_.table.Charge(part)) {
      state_.table.Discard(*held);
      return Lose(*found, 1);
    }
    Place(*found, std::move(held), out);
  }

  void Place(const PartPtr& part, RowPtr row, Emitter& out) {
    if (plan_.pace == Pace::kArrival) {
      part->partition.Push(std::move(row));
      Drain(part, 0, out);
    } else if (plan_.pace == Pace::kClock) {
      const int64_t at = plan_.clock.Of(row->envelope);
      state_.early.push_back({at, state_.arrivals++, std::move(row), part});
      std::ranges::push_heap(state_.early, std::greater<>());
    } else {
      const std::string_view order = row->order;
      part->unsorted.emplace(order, std::move(row));
      if (plan_.top && part->unsorted.size() > *plan_.top) KeepTop(*part);
    }
  }

  bool IsBeyondTop(const Part& part, std::string_view order) const {
    if (part.unsorted.size() < *plan_.top) return false;
    const std::string_view last = part.unsorted.rbegin()->second->keys();
    return keeps_ties_ || plan_.breaks_ties ? order > last : order >= last;
  }

  void KeepTop(Part& part) {
    auto& rows = part.unsorted;
    auto last = std::prev(rows.end(), static_cast<ptrdiff_t>(rows.size() - *plan_.top + 1));
    const auto after_ties = [&] {
      return rows.upper_bound(std::string(last->second->keys()).append(kTieBreakBytes, '\xff'));
    };
    for (auto beyond = keeps_ties_ ? after_ties() : std::next(last); beyond != rows.end();
         beyond = rows.erase(beyond)) {
      state_.table.Discard(*beyond->second);
      spare_ = std::move(beyond->second);
    }
  }

  // Every row before `horizon`, by the clock, has come.
  void Reach(Wide horizon, Emitter& out) {
    // In steps of one instant, so that the order of results owes nothing to how progress is told.
    for (std::vector<Early>& early = state_.early; !early.empty() && early.front().at < horizon;) {
      const int64_t at = early.front().at;
      Catch(at, out);
      while (!early.empty() && early.front().at == at) {
        std::ranges::pop_heap(early, std::greater<>());
        Admit(early.back());
        early.pop_back();
      }
    }
    Catch(horizon, out);
  }

  void Admit(Early& early) {
    if (early.part->gone) {
      state_.table.Discard(*early.row);
      return state_.losses.Add(Loss::kMemory, 1, Until(early.part->window));
    }
    early.part->partition.Push(std::move(early.row));
    state_.due.push_back({early.at, std::move(early.part)});
  }

  // Every row before `horizon` is in its partition.
  void Catch(Wide horizon, Emitter& out) {
    while (const std::optional<Wide> window = state_.table.first_window()) {
      const Wide end = plan_.grid ? plan_.grid->End(*window) : kEndOfTime;
      if (end > horizon) break;
      VisitDue(end, out);
      if (state_.table.first_window() != window) continue;
      for (const PartPtr& part : state_.table.PartsOf(*window)) Complete(part, out);
    }
    VisitDue(horizon, out);
  }

  void VisitDue(Wide horizon, Emitter& out) {
    const Lookout& lookout = setup_.lookout;
    for (; !state_.due.empty(); state_.due.pop_front()) {
      Visit& visit = state_.due.front();
      const Wide frames_end = Wide{visit.at} + lookout.clock_ahead;
      if (frames_end >= horizon) break;
      if (visit.part->gone) continue;
      Drain(visit.part, frames_end + 1, out);
      if (lookout.clock_behind) state_.expiring.push_back(std::move(visit));
    }
    for (; !state_.expiring.empty(); state_.expiring.pop_front()) {
      const Visit& visit = state_.expiring.front();
      if (Wide{visit.at} + *lookout.clock_behind >= horizon) break;
      if (visit.part->last_clock == visit.at) state_.table.Forget(visit.part);
    }
  }

  // Passes on the rows whose frames are whole.
  void Drain(const PartPtr& part, Wide horizon, Emitter& out) {
    const Lookout& lookout = setup_.lookout;
    Partition& partition = part->partition;
    while (!lookout.whole && partition.waiting() > lookout.rows_ahead &&
           (plan_.pace == Pace::kArrival ||
            Wide{plan_.clock.Of(partition.Waiting().envelope)} + lookout.clock_ahead < horizon)) {
      PassOnHeld(*part, out);
    }
    Settle(part, /*fits=*/true);
  }

  void Complete(const PartPtr& part, Emitter& out) {
    if (plan_.top && part->unsorted.size() > *plan_.top) KeepTop(*part);
    for (auto& [order, row] : part->unsorted) part->partition.Push(std::move(row));
    part->unsorted.clear();
    while (part->partition.waiting() > 0) PassOnHeld(*part, out);
    state_.table.Forget(part);
  }

  void Settle(const PartPtr& part, bool fits) {
    uint64_t released = 0;
    if (RowPtr spare = part->partition.Trim(setup_, released)) spare_ = std::move(spare);
    state_.table.Release(released);
    if (!fits || !state_.table.Charge(*part)) Lose(part, 0);
  }

  void PassOnHeld(Part& part, Emitter& out) {
    WindowRow& held = part.partition.Waiting();
    const HeldRow row = std::move(held.row);
    held.row = HeldRow();
    std::ignore = state_.table.Charge(held);
    state_.table.LetGo(held);
    inputs_.clear();
    held_events_.clear();
    for (const Event& event : row.events()) {
      held_events_.push_back(event.record ? &event : nullptr);
      if (inputs_.size() == state_.inputs) continue;
      inputs_.push_back(event.record ? expr::RowInput::Of(event) : expr::RowInput());
    }
    // The row has the limits of one event, however many this item releases.
    const expr::EventBudget budget(expr::EventBudget::CurrentLimits());
    PassOn(part, {inputs_, row.values()}, held_events_, out);
  }

  // Passes on the first waiting row of `part`, which is `row`.
  void PassOn(Part& part, const expr::Row& row, std::span<const Event* const> events,
              Emitter& out) {
    const Envelope& envelope = part.partition.Waiting().envelope;
    std::ranges::copy(row.supplied, results_.values.begin());
    part.partition.Compute(setup_, results_);
    if (part.spoilt_until && plan_.clock.Of(envelope) <= *part.spoilt_until) {
      state_.losses.Add(state_.sealed_by, 1, Until(part.window));
    } else if (LacksUnseenRows(part, envelope)) {
      next().TakeMark(LateJoin({envelope.time_ns, envelope.step}), out);
    } else if (results_.anchors.empty()) {
      next().TakeRow({row.inputs, results_.values}, events, envelope, out);
    } else {
      all_events_.assign(events.begin(), events.end());
      for (const Event& anchor : results_.anchors) all_events_.push_back(&anchor);
      next().TakeRow({row.inputs, results_.values}, all_events_, envelope, out);
    }
    results_.Clear();
  }

  // Whether rows from before the query could be in its frames, if a window or a range bounds those.
  bool LacksUnseenRows(const Part& part, const Envelope& envelope) const {
    const int64_t unseen = plan_.clock.Of(state_.unseen);
    if (unseen == Progress::kNone || plan_.distinct) return false;
    const std::optional<int64_t> behind = setup_.lookout.clock_behind;
    if (behind && Wide{plan_.clock.Of(envelope)} - *behind > unseen) return false;
    return plan_.grid ? plan_.grid->Start(part.window) <= unseen : behind.has_value();
  }

  void PassProgress(Emitter& out) {
    Progress progress = state_.emitted;
    Raise(progress, state_.table.Limit(state_.progress));
    if (progress == state_.emitted) return;
    state_.emitted = progress;
    state_.losses.Flush(next(), out);
    next().TakeMark(progress, out);
  }

  // Gap::until, for results up to those of `window`.
  Progress Until(Wide window) const {
    if (plan_.grid) return plan_.clock.Point(expr::Saturate(plan_.grid->End(window) - 1), kNoBound);
    const std::optional<int64_t> behind = setup_.lookout.clock_behind;
    if (!behind) return kForEver;
    return plan_.clock.Point(expr::Saturate(state_.table.spoilt_until().value_or(0)), kNoBound);
  }

  void Lose(const PartPtr& part, uint64_t rows) {
    const Wide window = part->window;
    rows += state_.table.Lose(setup_, part);
    state_.losses.Add(state_.sealed_by = Loss::kMemory, rows, Until(window));
  }

  // Gives the number of rows that had no result yet.
  uint64_t LoseAll() {
    uint64_t rows = 0;
    while (const std::optional<Wide> window = state_.table.last_window()) {
      for (const PartPtr& part : state_.table.PartsOf(*window)) {
        rows += state_.table.Lose(setup_, part);
      }
    }
    return rows + SweepQueues();
  }

  // Takes what has gone out of the queues, and gives the number of rows among that.
  uint64_t SweepQueues() {
    const auto has_gone = [](const Visit& visit) { return visit.part->gone; };
    std::erase_if(state_.due, has_gone);
    std::erase_if(state_.expiring, has_gone);
    const uint64_t rows = std::erase_if(state_.early, [&](const Early& early) {
      if (early.part->gone) state_.table.Discard(*early.row);
      return early.part->gone;
    });
    std::ranges::make_heap(state_.early, std::greater<>());
    return rows;
  }

  void Shed() {
    while (state_.table.last_window() && state_.table.MustShed()) {
      const Wide window = *state_.table.last_window();
      const std::vector<PartPtr> parts = state_.table.PartsOf(window);
      // In order, so that the loss owes nothing to the hash; and a quarter, to be worth that.
      for (const PartPtr& part : std::span(parts).subspan(parts.size() * 3 / 4)) Lose(part, 0);
      state_.losses.Add(Loss::kMemory, SweepQueues(), Until(window));
    }
  }

  void GiveUp(Loss why, Emitter& out) {
    const Wide last = state_.table.last_window().value_or(0);
    const uint64_t rows = LoseAll();
    state_.losses.Add(why, rows, Until(last));
    state_.losses.Flush(next(), out);
    state_.finished = true;
  }

  const Plan plan_;
  Setup setup_;
  expr::Values values_;  // The keys, the order's keys, and the inputs of the calls.
  KeyCodec key_codec_;
  KeyCodec order_codec_;

  const bool keeps_ties_;
  State state_;
  // The window of every row from `from` until before `to`.
  struct {
    Wide window = 0;
    Wide from = 0;
    Wide to = 0;
  } recent_;

  // These are kept only for their memory.
  RowPtr spare_;
  aggregate::Results results_;
  std::vector<expr::RowInput> inputs_;
  std::vector<const Event*> held_events_;
  std::vector<const Event*> all_events_;
};

}  // namespace

std::unique_ptr<RowSink> MakeOver(Plan plan, std::unique_ptr<RowSink> next) {
  return std::make_unique<Over>(std::move(plan), std::move(next));
}

}  // namespace dquob::over
