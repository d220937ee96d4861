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

#include "base/status.h"
#include "channels/late_join.h"
#include "channels/stamping.h"
#include "query/aggregate/group_io.h"
#include "query/aggregate/group_table.h"
#include "query/aggregate/running_totals.h"
#include "query/state/until.h"

namespace dquob::aggregate {
namespace {

using expr::Saturate;

class Aggregate final : public RowStage {
 public:
  Aggregate(Plan plan, std::unique_ptr<RowSink> next_stage)
      : RowStage(std::move(next_stage)),
        plan_(std::move(plan)),
        io_(plan_, next()),
        layout_(std::make_shared<Layout>(plan_.calls)),
        state_{.groups = GroupTable(plan_, *layout_), .totals = RunningTotals(plan_.memory)} {}

  void TakeRow(const expr::Row& row, std::span<const Event* const> events, const Envelope& envelope,
               Emitter& out) override {
    if (state_.finished) return;
    const WindowRange windows = plan_.grid ? WindowsOf(envelope) : WindowRange{0, 0};
    if (!windows.empty()) Add(windows, row, events, envelope, out);
    state_.losses.CountRow(next(), out);
  }

  void TakeMark(Item mark, Emitter& out) override {
    if (state_.finished) return;
    if (const Progress* progress = mark.progress()) {
      Raise(state_.progress, *progress);
      if (plan_.grid) Advance(*plan_.grid, out);
      return;
    }
    if (const Progress* unseen = AsLateJoin(mark)) {
      if (runs_on()) return;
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
        GiveUp(Loss::kCutShort, out);
      }
    }
    next().TakeMark(std::move(mark), out);
  }

  void Tick(Emitter& out) override {
    Shed();
    ReportLosses(out);
    RowStage::Tick(out);
  }

  void Inherit(RowSink& previous) override {
    RowStage::Inherit(previous);
    auto* before = static_cast<Aggregate*>(&previous);
    io_.Inherit(before->io_);
    state_ = std::move(before->state_);
    // The groups point to the earlier layout.
    *before->layout_ = std::move(*layout_);
    layout_ = before->layout_;
    before->state_.finished = true;
    if (!plan_.grid || plan_.grid == before->plan_.grid) return;
    if (runs_on()) {
      // The rows of an open period count from the new period that holds its last row.
      const Grid& old = *before->plan_.grid;
      state_.groups.Renumber([&](Wide period) {
        return plan_.grid->LastBegun(
            Saturate(std::min<Wide>(old.End(period) - 1, state_.latest_row.value_or(0))));
      });
      return;
    }
    const uint64_t groups = state_.groups.Clear();
    LeaveOutPartialWindows();
    if (!state_.latest_row) return;
    const Wide last_straddled = plan_.grid->LastBegun(*state_.latest_row);
    state_.first_whole = last_straddled + 1;
    Lose(Loss::kResized, groups, last_straddled);
  }

  void Abandon(Emitter& out) override {
    if (!state_.finished) GiveUp(Loss::kAbandoned, out);
    RowStage::Abandon(out);
  }

 private:
  // All that outlives a change of parameters.
  struct State {
    GroupTable groups;
    RunningTotals totals;
    Progress progress;  // Of the rows.
    Progress emitted;
    std::optional<int64_t> latest_row;  // By the clock of the windows.
    // If the windows have changed: the first that no row from before the change belongs to.
    std::optional<Wide> first_whole;
    Progress unseen;    // The rows that came before the query did.
    Progress left_out;  // The results that they cost, as last reported.
    LossReport losses{kAggregateWords};
    bool lacks_rows = false;
    bool finished = false;
  };

  bool runs_on() const { return plan_.closing == Closing::kEvery; }
  // The part that the windows go by.
  int64_t ClockOf(Progress at) const { return plan_.grid->clock.Of(at); }

  // Gap::until, for results up to those of `window`. The number of a window of time is no bound, as
  // the results may go on with other windows.
  Progress UntilWindow(Wide window) const {
    if (!plan_.grid || runs_on()) return kForEver;
    return plan_.grid->clock.Point(Saturate(plan_.grid->Start(window)), kNoBound);
  }

  // Gap::until, given that of the rows.
  Progress UntilRow(Progress until) const {
    if (!plan_.grid || ClockOf(until) == kNoBound) return kForEver;
    return UntilWindow(plan_.grid->LastBegun(ClockOf(until)));
  }

  void Lose(Loss loss, uint64_t count, Wide last_window) {
    if (count > 0) state_.losses.Add(loss, count, UntilWindow(last_window));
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
    if (plan_.grid->clock.steps) {
      // A window has the time of a row that was seen, if WHERE would have rejected all the others.
      Raise(left_out, {state_.unseen.time_ns, start});
      Raise(left_out, {.time_ns = state_.groups.left_out_time_ns().value_or(Progress::kNone)});
    } else {
      Raise(left_out, {start, Saturate(*last)});
    }
    if (std::exchange(state_.left_out, left_out) != left_out)
      next().TakeMark(LateJoin(left_out), out);
  }

  bool LateInTime(const Envelope& envelope) const {
    return envelope.late_time || envelope.time_ns < state_.progress.time_ns;
  }

  // The windows that can take the row. If it belongs to others, that is a loss.
  WindowRange WindowsOf(const Envelope& envelope) {
    const Grid& grid = *plan_.grid;
    const int64_t at = grid.clock.Of(envelope);
    if (at < recent_.from || at >= recent_.to) Locate(at);
    WindowRange windows = recent_.windows;
    // A key makes no promise of order, so its row is dropped only if its group has gone.
    if (plan_.closing == Closing::kRisingKey ? recent_.to <= ClockOf(state_.progress)
                                             : grid.clock.IsLate(envelope, state_.progress)) {
      state_.losses.Add(LateBy(grid.clock), 1);
      return {};
    }
    state_.latest_row = std::max(at, state_.latest_row.value_or(at));
    if (state_.first_whole && !windows.empty() && windows.first < *state_.first_whole) {
      Lose(Loss::kStraddled, 1, *state_.first_whole - 1);
      windows.first = *state_.first_whole;
    }
    return windows;
  }

  void Locate(int64_t at) {
    const Grid& grid = *plan_.grid;
    const WindowRange windows = grid.Around(at);
    recent_ = {windows, std::max(grid.Start(windows.last), grid.End(windows.first - 1)),
               std::min(grid.Start(windows.last + 1), grid.End(windows.first))};
  }

  void Add(WindowRange windows, const expr::Row& row, std::span<const Event* const> events,
           const Envelope& envelope, Emitter& out) {
    const std::optional<GroupIo::Input> input = io_.Read(row, events, envelope, out);
    if (!input) return;
    // Results with no window follow no progress, so none of them is late.
    const RowTime time{.late = plan_.grid && LateInTime(envelope), .ns = envelope.time_ns};
    if (const uint64_t lost = state_.groups.Add(windows, input->key, input->row, time); lost > 0) {
      Lose(Loss::kMemory, lost, windows.last);
      state_.totals.Lose(input->key);
      state_.lacks_rows = true;
    }
    if (plan_.memory != nullptr && plan_.memory->must_shed()) Shed();
  }

  void Shed() {
    const uint64_t rows = state_.groups.Shed([&](std::string_view key) {
      state_.totals.Lose(key);
      state_.lacks_rows = true;
    });
    Lose(Loss::kMemory, rows, state_.groups.last_open().value_or(0));
    if (state_.totals.Shed()) state_.losses.AddUncounted(Loss::kMemory);
  }

  void Advance(const Grid& grid, Emitter& out) {
    const int64_t reached = ClockOf(state_.progress);
    if (reached == Progress::kNone) return;
    const Wide first_open = grid.FirstOpen(reached);
    Close(first_open, out);

    Progress progress = state_.emitted;
    const int64_t start = Saturate(grid.Start(first_open));
    if (grid.clock.steps) {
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
    next().TakeMark(progress, out);
  }

  void Finish(Emitter& out) {
    ReportLosses(out);
    if (Close(std::nullopt, out) == 0 && plan_.global() && !state_.lacks_rows) {
      Group of_no_rows(*layout_);
      EmitGroup({.earliest = {false, 0}, .group = of_no_rows}, out);
    }
    ReportLosses(out);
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
    const uint64_t rows = closed.group.rows();
    Group* group = runs_on() ? state_.totals.Add(closed.key, closed.group) : &closed.group;
    if (group == nullptr) return Lose(Loss::kMemory, rows, closed.window);
    if (std::exchange(emitting_, closed.window) != closed.window) {
      if (plan_.grid)
        io_.SetWindow(plan_.grid->Start(closed.window), plan_.grid->End(closed.window));
      envelope_ = EnvelopeOf(closed);
    }
    io_.Emit(closed.key, *group, envelope_, out);
  }

  Envelope EnvelopeOf(const GroupTable::Closed& closed) const {
    Envelope envelope{.time_ns = closed.earliest.ns};
    if (!plan_.grid) return envelope;
    const int64_t start = Saturate(plan_.grid->Start(closed.window));
    if (plan_.grid->clock.steps) {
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

  void ReportLosses(Emitter& out) { state_.losses.Flush(next(), out); }

  const Plan plan_;
  GroupIo io_;
  std::shared_ptr<Layout> layout_;
  State state_;
  // The windows of every row from `from` until before `to`.
  struct {
    WindowRange windows;
    Wide from = 0;
    Wide to = 0;
  } recent_;
  std::optional<Wide> emitting_;  // The window that `envelope_` is for.
  Envelope envelope_;
};

}  // namespace

std::unique_ptr<RowSink> MakeAggregate(Plan plan, std::unique_ptr<RowSink> next) {
  return std::make_unique<Aggregate>(std::move(plan), std::move(next));
}

}  // namespace dquob::aggregate
