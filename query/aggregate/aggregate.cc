#include "query/aggregate/aggregate.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/option_names.h"
#include "base/status.h"
#include "channels/late_join.h"
#include "channels/stamping.h"
#include "query/aggregate/group_table.h"
#include "query/aggregate/key.h"
#include "query/expr/compiled.h"
#include "query/state/until.h"

namespace dquob::aggregate {
namespace {

using expr::Saturate;
using expr::Value;

// Under steady loss there is a Gap for each this many rows, besides those before results and at
// ticks.
constexpr uint64_t kRowsPerGap = 1024;

enum Loss : uint8_t { kLate, kLateStep, kMemory, kResized, kStraddled, kAbandoned, kCutShort };
constexpr size_t kLossKinds = kCutShort + 1;

std::string Explain(Loss loss) {
  switch (loss) {
    case kLate:
      return Cat("an aggregate dropped late events; allow for more ",
                 OptionName(OptionId::kLateness));
    case kLateStep:
      return Cat("an aggregate dropped events whose steps were late; allow for more ",
                 OptionName(OptionId::kStepLateness));
    case kMemory:
      return Cat(
          "memory is spent, and the groups of these rows have no result; use shorter windows or "
          "fewer keys, or raise ",
          OptionName(OptionId::kJoinMemory), " (and any ", LimitName("query_memory"), ")");
    case kResized:
      return "a parameter changed the windows of an aggregate that had open groups";
    case kStraddled:
      return "these rows are in windows that began before a parameter changed them, and have no "
             "result";
    case kAbandoned:
      return "the rule was replaced or dropped while groups were open";
    case kCutShort:
      break;
  }
  return "an input failed while groups were open";
}

expr::Nodes KeysAndArguments(const Plan& plan) {
  expr::Nodes nodes = plan.keys;
  for (const Call& call : plan.calls) nodes.push_back(call.argument);
  return nodes;
}

std::vector<expr::Kind> KindsOf(const expr::Nodes& nodes) {
  std::vector<expr::Kind> kinds;
  for (const expr::NodePtr& node : nodes) kinds.push_back(node->kind());
  return kinds;
}

class Aggregate final : public RowSink {
 public:
  Aggregate(Plan plan, Project project)
      : plan_(std::move(plan)),
        project_(std::move(project)),
        values_(KeysAndArguments(plan_)),
        codec_(KindsOf(plan_.keys)),
        supplied_(kFirstKeySlot + plan_.keys.size() + plan_.calls.size()),
        state_{.groups = GroupTable(plan_)} {
    if (plan_.having) having_.emplace(plan_.having);
  }

  void TakeRow(const expr::Row& row, std::span<const Event* const> events, const Envelope& envelope,
               Emitter& out) override {
    if (state_.finished) return;
    if (!state_.producer) state_.producer = envelope.producer;
    const WindowRange windows = plan_.grid ? WindowsOf(envelope) : WindowRange{0, 0};
    if (!windows.empty()) Add(windows, row, events, envelope, out);
    if (++state_.rows_since_gap >= kRowsPerGap) ReportLosses(out);
  }

  void TakeMark(Item mark, Emitter& out) override {
    if (state_.finished) return;
    if (const Progress* progress = mark.progress()) {
      Raise(state_.progress, *progress);
      if (plan_.grid) Advance(*plan_.grid, out);
      return;
    }
    if (const Progress* unseen = AsLateJoin(mark)) {
      Raise(state_.unseen, *unseen);
      LeaveOutPartialWindows();
      ReportLeftOut(out);
      return;
    }
    if (Gap* gap = mark.gap(); gap != nullptr && gap->until) gap->until = UntilRow(*gap->until);
    if (const End* end = mark.end()) {
      if (end->status.ok()) {
        Finish(out);
      } else {
        GiveUp(kCutShort, out);
      }
    }
    out.Emit(std::move(mark));
  }

  void Tick(Emitter& out) override {
    Shed();
    ReportLosses(out);
  }

  void Inherit(RowSink& previous) override {
    auto* before = dynamic_cast<Aggregate*>(&previous);
    if (before == nullptr) return;
    state_ = std::move(before->state_);
    before->state_.finished = true;
    if (!plan_.grid || plan_.grid == before->plan_.grid) return;
    const uint64_t groups = state_.groups.Clear();
    LeaveOutPartialWindows();
    if (!state_.latest_row) return;
    const Wide last_straddled = plan_.grid->LastBegun(*state_.latest_row);
    state_.first_whole = last_straddled + 1;
    Lose(kResized, groups, last_straddled);
  }

  void Abandon(Emitter& out) override {
    if (!state_.finished) GiveUp(kAbandoned, out);
  }

 private:
  struct PendingGap {
    uint64_t count = 0;
    std::optional<Progress> until;
  };
  // All that outlives a change of parameters.
  struct State {
    GroupTable groups;
    Progress progress;  // Of the rows.
    Progress emitted;
    std::optional<Producer> producer;  // That of the first row.
    uint64_t results = 0;
    std::optional<int64_t> latest_row;  // By the clock of the windows.
    // If the windows have changed: the first that no row from before the change belongs to.
    std::optional<Wide> first_whole;
    Progress unseen;    // The rows that came before the query did.
    Progress left_out;  // The results that they cost, as last reported.
    std::array<PendingGap, kLossKinds> losses{};
    uint64_t rows_since_gap = kRowsPerGap;  // So that the first loss is reported at once.
    bool finished = false;
  };

  // The part that the windows go by.
  int64_t ClockOf(Progress at) const { return plan_.grid->steps ? at.step : at.time_ns; }

  // Gap::until, for results up to those of `window`. The number of a window of time is no bound, as
  // the results may go on with other windows.
  Progress UntilWindow(Wide window) const {
    if (!plan_.grid) return kForEver;
    const int64_t start = Saturate(plan_.grid->Start(window));
    return plan_.grid->steps ? Progress{kNoBound, start} : Progress{start, kNoBound};
  }

  // Gap::until, given that of the rows.
  Progress UntilRow(Progress until) const {
    if (!plan_.grid || ClockOf(until) == kNoBound) return kForEver;
    return UntilWindow(plan_.grid->LastBegun(ClockOf(until)));
  }

  void Lose(Loss loss, uint64_t count, Wide last_window) {
    if (count == 0) return;
    state_.losses[loss].count += count;
    Extend(state_.losses[loss].until, UntilWindow(last_window));
  }

  // The last window that could have held an unseen row.
  std::optional<Wide> LastPartial() const {
    if (!plan_.grid || ClockOf(state_.unseen) == Progress::kNone) return std::nullopt;
    return plan_.grid->LastBegun(ClockOf(state_.unseen));
  }

  void LeaveOutPartialWindows() {
    if (const std::optional<Wide> last = LastPartial()) state_.groups.LeaveOut(*last);
  }

  // Emits a LateJoin for the results that are left out, if they reach further than it has said.
  void ReportLeftOut(Emitter& out) {
    const std::optional<Wide> last = LastPartial();
    if (!last) return;
    const int64_t start = Saturate(plan_.grid->Start(*last));
    Progress left_out = state_.left_out;
    if (plan_.grid->steps) {
      // A window has the time of a row that was seen, if WHERE would have rejected all the others.
      Raise(left_out, {state_.unseen.time_ns, start});
      Raise(left_out, {.time_ns = state_.groups.left_out_time_ns().value_or(Progress::kNone)});
    } else {
      Raise(left_out, {start, Saturate(*last)});
    }
    if (std::exchange(state_.left_out, left_out) != left_out) out.Emit(LateJoin(left_out));
  }

  bool LateInTime(const Envelope& envelope) const {
    return envelope.late_time || envelope.time_ns < state_.progress.time_ns;
  }

  // The windows that can take the row. If it belongs to others, that is a loss.
  WindowRange WindowsOf(const Envelope& envelope) {
    const Grid& grid = *plan_.grid;
    const int64_t at = grid.steps ? envelope.step : envelope.time_ns;
    if (grid.steps ? envelope.late_step || at < state_.progress.step : LateInTime(envelope)) {
      ++state_.losses[grid.steps ? kLateStep : kLate].count;
      return {};
    }
    state_.latest_row = std::max(at, state_.latest_row.value_or(at));
    WindowRange windows = grid.Around(at);
    if (state_.first_whole && !windows.empty() && windows.first < *state_.first_whole) {
      Lose(kStraddled, 1, *state_.first_whole - 1);
      windows.first = *state_.first_whole;
    }
    return windows;
  }

  void Add(WindowRange windows, const expr::Row& row, std::span<const Event* const> events,
           const Envelope& envelope, Emitter& out) {
    const std::span<const Value> values = values_.Evaluate(row);
    if (!values_.error().ok()) {
      out.Emit(FailureGap(values_.error()));
      return;
    }
    const size_t keys = plan_.keys.size();
    // Results with no window follow no progress, so none of them is late.
    const RowTime time{.late = plan_.grid && LateInTime(envelope), .ns = envelope.time_ns};
    const uint64_t lost = state_.groups.Add(windows, codec_.Encode(values.first(keys)),
                                            {events, values.subspan(keys)}, time);
    Lose(kMemory, lost, windows.last);
    if (plan_.memory != nullptr && plan_.memory->must_shed()) Shed();
  }

  void Shed() { Lose(kMemory, state_.groups.Shed(), state_.groups.last_open().value_or(0)); }

  void Advance(const Grid& grid, Emitter& out) {
    const int64_t reached = ClockOf(state_.progress);
    if (reached == Progress::kNone) return;
    const Wide first_open = grid.FirstOpen(reached);
    Close(first_open, out);

    Progress progress = state_.emitted;
    const int64_t start = Saturate(grid.Start(first_open));
    if (grid.steps) {
      const RowTime held = std::min(state_.groups.earliest(), {false, state_.progress.time_ns});
      // The mark can grow in time until the partial windows have closed. Progress before then could
      // make a later aggregate emit one window and leave out the next.
      const std::optional<Wide> last_partial = LastPartial();
      const bool mark_is_final = !last_partial || *last_partial < first_open;
      Raise(progress, {.time_ns = mark_is_final ? held.ns : Progress::kNone, .step = start});
    } else {
      Raise(progress, {.time_ns = start, .step = Saturate(first_open)});
    }
    if (progress == state_.emitted) return;
    ReportLosses(out);
    state_.emitted = progress;
    out.Emit(progress);
  }

  void Finish(Emitter& out) {
    ReportLosses(out);
    if (Close(std::nullopt, out) == 0 && plan_.global()) {
      EmitGroup({.earliest = {false, 0}, .group = Group(state_.groups.layout())}, out);
    }
    state_.finished = true;
  }

  void GiveUp(Loss why, Emitter& out) {
    const Wide last = state_.groups.last_open().value_or(0);
    Lose(why, std::max<uint64_t>(state_.groups.Clear(), plan_.global() ? 1 : 0), last);
    ReportLosses(out);
    state_.finished = true;
  }

  // Gives the number of groups that it closed.
  uint64_t Close(std::optional<Wide> first_open, Emitter& out) {
    uint64_t groups = 0;
    state_.groups.Close(first_open, [&](const GroupTable::Closed& closed) {
      if (groups++ == 0) ReportLosses(out);
      EmitGroup(closed, out);
    });
    ReportLeftOut(out);
    return groups;
  }

  void EmitGroup(const GroupTable::Closed& closed, Emitter& out) {
    if (plan_.grid) {
      supplied_[kWindowStartSlot] = Value::Int(Saturate(plan_.grid->Start(closed.window)));
      supplied_[kWindowEndSlot] = Value::Int(Saturate(plan_.grid->End(closed.window)));
    }
    const std::span<Value> keys = std::span(supplied_).subspan(kFirstKeySlot);
    codec_.Decode(closed.key, keys);
    closed.group.Results(state_.groups.layout(), keys.subspan(plan_.keys.size()));

    const expr::Row row{.supplied = supplied_};
    if (!having_ || having_->Test(row)) {
      project_.Emit(row, {}, EnvelopeOf(closed), out);
      ++state_.results;
    } else if (!having_->error().ok()) {
      out.Emit(FailureGap(having_->error()));
    }
  }

  Envelope EnvelopeOf(const GroupTable::Closed& closed) const {
    Envelope envelope{.time_ns = closed.earliest.ns,
                      .sequence = state_.results,
                      .producer = state_.producer.value_or(Producer())};
    if (!plan_.grid) return envelope;
    const int64_t start = Saturate(plan_.grid->Start(closed.window));
    if (plan_.grid->steps) {
      envelope.step = start;
      envelope.late_time = closed.earliest.late;
    } else {
      envelope.time_ns = start;
      envelope.step = Saturate(closed.window);
    }
    // Windows that a parameter has made longer can begin behind what was promised.
    envelope.late_time |= envelope.time_ns < state_.emitted.time_ns;
    envelope.late_step = envelope.step < state_.emitted.step;
    return envelope;
  }

  void ReportLosses(Emitter& out) {
    for (size_t loss = 0; loss < kLossKinds; ++loss) {
      if (state_.losses[loss].count == 0) continue;
      const Gap::Reason reason = loss <= kLateStep ? Gap::Reason::kLate : Gap::Reason::kEvicted;
      const PendingGap pending = std::exchange(state_.losses[loss], {});
      out.Emit(Gap{reason, pending.count, Explain(static_cast<Loss>(loss)), pending.until});
      state_.rows_since_gap = 0;
    }
  }

  const Plan plan_;
  Project project_;
  expr::Values values_;  // The keys, and then the arguments.
  std::optional<expr::Condition> having_;
  KeyCodec codec_;
  std::vector<Value> supplied_;
  State state_;
};

}  // namespace

std::unique_ptr<RowSink> MakeAggregate(Plan plan, Project project) {
  return std::make_unique<Aggregate>(std::move(plan), std::move(project));
}

}  // namespace dquob::aggregate
