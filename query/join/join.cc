#include "query/join/join.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "channels/late_join.h"
#include "channels/stamping.h"
#include "query/adapt/ordering.h"
#include "query/join/chain.h"
#include "query/join/echoes.h"
#include "query/join/late_start.h"
#include "query/join/limiter.h"
#include "query/join/probe_sampler.h"
#include "query/join/stage.h"
#include "query/join/workspace.h"
#include "query/operators/project.h"
#include "query/state/until.h"
#include "schemas/limit_table.h"

namespace dquob::join {
namespace {

// Under steady loss there is a Gap for each this many events, besides those at progress and ticks.
constexpr uint64_t kEventsPerGap = 1024;
// The least wait before another try at a reordering for which there was no memory.
constexpr uint64_t kEventsPerReorder = 1024;

class Join final : public Filter, private Successor {
 public:
  Join(JoinPlan plan, std::unique_ptr<RowSink> sink)
      : plan_(std::move(plan)),
        sink_(std::move(sink)),
        work_(plan_),
        limiter_(plan_, work_),
        echoes_(plan_.inputs),
        late_start_(plan_, work_),
        chain_(plan_, work_, *this),
        frontier_(2 * plan_.inputs.size()) {
    for (const InputPlan& input : plan_.inputs) {
      if (!input.window.info.sized() && !input.window.standing())
        sliding_.push_back(input_tests_.size());
      input_tests_.push_back(
          {.filter = Test(input.filter),
           .standing_key = {input.window.keys, KeyReader::Unknown::kMatchesItself}});
    }
    if (plan_.probes) probe_sampler_.emplace(*plan_.probes, work_);
  }

  void Consume(size_t input, Item item, Emitter& out) override {
    if (finished_ || work_.windows[input]->ended()) return;
    out_ = &out;
    if (Event* event = item.event()) {
      TakeEvent(input, std::move(*event));
    } else if (const Progress* progress = item.progress()) {
      work_.windows[input]->Advance(*progress);
      Settle();
    } else if (const End* end = item.end()) {
      TakeEnd(input, *end);
    } else if (const Progress* unseen = AsLateJoin(item)) {
      late_start_.TakeMark(input, *unseen);
      ReportLateStart();
    } else {
      TakeGap(input, std::move(*item.gap()));
    }
  }

  void Tick(Instant now, Emitter& out) override {
    if (finished_) return;
    out_ = &out;
    if (plan_.max_wait) {
      for (const auto& stage : chain_.stages()) stage->Tick(now, *plan_.max_wait);
    }
    Settle();
    Trim();
    ReportLosses();
    sink_->Tick(out);
  }

  void HeardIdle(size_t input, Instant when) override {
    if (!finished_) work_.windows[input]->HeardIdle(when);
  }

  void Inherit(Filter& previous) override {
    auto* before = dynamic_cast<Join*>(&previous);
    if (before == nullptr) return;
    chain_.Resemble(before->chain_);
    work_.windows = std::move(before->work_.windows);
    work_.pending_gaps = std::move(before->work_.pending_gaps);
    for (size_t i = 0; i < plan_.inputs.size(); ++i)
      work_.windows[i]->MoveTo(plan_.inputs[i].gauge);
    for (size_t i = 0; i < plan_.stages.size(); ++i) {
      chain_.stages()[i]->Inherit(*before->chain_.stages()[i]);
    }
    if (plan_.probes) {
      wanted_order_ = plan_.probes->ordering->order();
      events_until_reorder_ = 1;
    }
    limiter_.Inherit(before->limiter_);
    echoes_ = std::move(before->echoes_);
    late_start_.Inherit(before->late_start_);
    sink_->Inherit(*before->sink_);
    emitted_ = before->emitted_;
    finished_ = std::exchange(before->finished_, true);
    // A window may have been made smaller.
    work_.unsettled = true;
  }

  void Abandon(Emitter& out) override {
    if (finished_) return;
    out_ = &out;
    for (size_t input = 0; input < plan_.inputs.size(); ++input) {
      const Window& window = *work_.windows[input];
      // A successor may be given the standing requests again, so their loss is its to report.
      if (window.held() == 0 || plan_.inputs[input].window.standing()) continue;
      Progress newest;
      for (const Row* row = window.oldest(); row != nullptr; row = row->newer) {
        Raise(newest, {row->event.envelope.time_ns, row->event.envelope.step});
      }
      work_.Lose(Loss::kAbandoned, input, window.held(), work_.Until(input, newest));
    }
    ReportLateStart();
    ReportLosses();
    sink_->Abandon(out);
  }

 private:
  struct InputTests {
    Test filter;
    KeyReader standing_key;
  };

  // A row of the whole join.
  void AddLeft() override {
    ReportIfDue();
    const Tuple& tuple = work_.tuple;
    const Row* lead = tuple[plan_.lead];
    for (size_t i = 0; lead == nullptr; ++i) lead = tuple[plan_.stand_ins[i]];
    sink_->TakeRow(tuple.row(), tuple.events(), lead->event.envelope, *out_);
  }

  [[gnu::flatten]] void TakeEvent(size_t input, Event&& event) {
    if (plan_.probes) FollowOrder(*plan_.probes->ordering);
    if (work_.unsettled) Settle();
    Window& window = *work_.windows[input];
    window.gauge().cells().received.Add();
    ++events_since_gap_;
    if (const std::optional<Loss> late = Lateness(input, event.envelope)) {
      DropLate(input, event.envelope, *late);
    } else {
      // A size that has just been set applies before the event can match what it evicts.
      if (limiter_.enforces_sizes()) limiter_.Enforce();
      window.gauge().Sample(event.envelope.time_ns);
      late_start_.See(input, event.envelope);
      Place(input, window.Admit(std::move(event)));
      if (work_.unsettled) Settle();
      limiter_.Enforce();
    }
    ReportIfDue();
  }

  void FollowOrder(Ordering& ordering) {
    if (ordering.TakeOrder(wanted_order_)) events_until_reorder_ = 1;
    if (events_until_reorder_ > 0 && --events_until_reorder_ == 0) Reorder();
  }

  [[gnu::noinline]] void Reorder() {
    work_.unsettled = true;
    if (chain_.Reorder(wanted_order_, limiter_.Room())) return;
    // Each try takes time in proportion to the rows that are held.
    events_until_reorder_ = kEventsPerReorder;
    for (const auto& window : work_.windows) events_until_reorder_ += 16 * window->held();
  }

  std::optional<Loss> Lateness(size_t input, const Envelope& envelope) const {
    const InputPlan& plan = plan_.inputs[input];
    const Progress progress = work_.windows[input]->progress();
    if (plan.by_time && (envelope.late_time || envelope.time_ns < progress.time_ns)) {
      return Loss::kLate;
    }
    if (plan.by_step && (envelope.late_step || envelope.step < progress.step)) {
      return Loss::kLateStep;
    }
    return std::nullopt;
  }

  [[gnu::noinline]] void DropLate(size_t input, const Envelope& envelope, Loss why) {
    if (echoes_.Repeats(input, envelope)) {
      work_.windows[input]->gauge().cells().late.Add();
    } else {
      work_.Lose(why, input);
    }
  }

  void Place(size_t input, Row& row) {
    Window& window = *row.window;
    InputTests& tests = input_tests_[input];
    const WindowPlan& plan = plan_.inputs[input].window;
    work_.tuple.Set(input, &row);
    const std::optional<std::string_view> key =
        plan.standing() ? work_.KeyBytesOf(tests.standing_key) : std::nullopt;
    if (Row* superseded = key ? window.Standing(*key) : nullptr)
      StandDown(*superseded, *chain_.StageOf(input));

    if ((plan.standing() && !key) || !work_.Passes(tests.filter)) {
      row.counted = true;
    } else {
      if (probe_sampler_) probe_sampler_->See(input, row);
      chain_.Add(input);
    }
    if (row.uses != nullptr) {
      window.Hold(row);
      if (key) window.Stand(*key, row);
      if (window.held() == 1) FindLaggard();
    }
    window.Release(row);
    if (plan.info.kind == WindowInfo::Kind::kRows) Slide(input);
  }

  // The tuples that a request is already part of keep it.
  [[gnu::noinline]] static void StandDown(Row& row, Stage& stage) {
    row.window->StandDown(row);
    for (const Use* use = row.uses; use != nullptr; use = use->next) {
      if (&use->entry->store->stage() != &stage) continue;
      stage.Dismiss(*use->entry);
      return;
    }
  }

  // Dismisses the rows that have left a [ROWS] or [RANGE] window.
  [[gnu::noinline]] void Slide(size_t input) {
    const WindowPlan& plan = plan_.inputs[input].window;
    Window& window = *work_.windows[input];
    const auto has_left = [&](const Row& row) {
      if (plan.info.kind == WindowInfo::Kind::kRows) {
        return window.admitted() - row.ordinal > static_cast<uint64_t>(plan.extent);
      }
      return plan.info.kind == WindowInfo::Kind::kRange &&
             Wide{row.event.envelope.time_ns} + plan.extent < window.progress().time_ns;
    };
    for (Row* row = window.oldest(); row != nullptr && has_left(*row); row = window.oldest()) {
      ++row->references;
      while (row->uses != nullptr) row->uses->entry->store->stage().Dismiss(*row->uses->entry);
      window.Release(*row);
    }
  }

  void TakeGap(size_t input, Gap gap) {
    if (echoes_.Repeats(input, gap)) return;
    if (const std::optional<Progress> lost = std::exchange(gap.until, std::nullopt)) {
      // The Gap stands for its echoes too.
      const std::string& channel = plan_.inputs[input].window.info.channel;
      for (size_t i = 0; i < plan_.inputs.size(); ++i) {
        if (plan_.inputs[i].window.info.channel == channel)
          Extend(gap.until, work_.Until(i, *lost));
      }
    }
    sink_->TakeMark(std::move(gap), *out_);
  }

  void TakeEnd(size_t input, const End& end) {
    if (end.status.ok()) {
      work_.windows[input]->End();
      Settle();
      for (size_t i = 0; i < plan_.inputs.size(); ++i) {
        if (!work_.windows[i]->ended() && !plan_.inputs[i].window.standing()) return;
      }
    }
    ReportLateStart();
    ReportLosses();
    finished_ = true;
    // A rule can outlive its stream, and its memory belongs to the node.
    for (const auto& stage : chain_.stages()) stage->Clear();
    // The first call notes what lies idle, and the second frees it.
    Trim();
    Trim();
    limiter_.Enforce();
    FindLaggard();
    sink_->TakeMark(end, *out_);
  }

  [[gnu::noinline, gnu::flatten]] void Settle() {
    Wide* reached = frontier_.data();
    for (const auto& window : work_.windows) {
      *reached++ = window->Reached({.step = false});
      *reached++ = window->Reached({.step = true});
    }
    for (const auto& stage : chain_.stages()) stage->Settle(frontier_);
    work_.unsettled = false;
    for (const size_t input : sliding_) Slide(input);
    limiter_.Enforce();
    FindLaggard();
    EmitProgress();
    ReportIfDue();
  }

  void EmitProgress() {
    // With its lead finished the join has no more results, but some input has yet to end.
    const Progress last = work_.windows[plan_.lead]->progress();
    const auto reached = [&](bool step, int64_t if_ended) {
      Wide least = frontier_[Clock{plan_.lead, step}.position()];
      for (const size_t input : plan_.stand_ins) {
        least = std::min(least, frontier_[Clock{input, step}.position()]);
      }
      return least == kEnded ? if_ended : static_cast<int64_t>(least);
    };
    Progress progress =
        late_start_.Allowed({reached(false, last.time_ns), reached(true, last.step)});
    Raise(progress, emitted_);
    if (progress == emitted_) return;
    emitted_ = progress;
    ReportLateStart();
    ReportLosses();
    sink_->TakeMark(progress, *out_);
  }

  [[gnu::noinline]] void FindLaggard() {
    uint64_t held = 0;
    Wide least = kEnded;
    uint64_t laggards = 0;  // A bit for each input that has reached only `least`.
    uint64_t bit = 1;
    const InputPlan* plan = plan_.inputs.data();
    for (const auto& window : work_.windows) {
      if (!plan->window.standing()) {
        held += window->held();
        const Wide reached = window->Reached({.step = plan->by_step && !plan->by_time});
        if (reached < least) laggards = 0;
        if (reached <= least && !window->ended()) laggards |= bit;
        least = std::min(least, reached);
      }
      ++plan;
      bit <<= 1;
    }
    for (const auto& window : work_.windows) {
      window->gauge().cells().holds_back.Set((laggards & 1) != 0 && held > window->held());
      laggards >>= 1;
    }
  }

  void Trim() {
    for (const auto& stage : chain_.stages()) stage->Trim();
    for (const auto& window : work_.windows) window->Trim();
  }

  void ReportLateStart() {
    if (std::optional<Gap> mark = late_start_.TakeNews()) sink_->TakeMark(*std::move(mark), *out_);
  }

  void ReportIfDue() {
    if (!work_.failures.empty() || work_.cut_short_by != nullptr ||
        (!work_.pending_gaps.empty() && events_since_gap_ >= kEventsPerGap)) {
      ReportLosses();
    }
  }

  [[gnu::noinline]] void ReportLosses() {
    for (const absl::Status& failure : std::exchange(work_.failures, {})) {
      sink_->TakeMark(FailureGap(failure), *out_);
    }
    if (const Limit limit = std::exchange(work_.cut_short_by, nullptr)) {
      Gap gap = FailureGap(PastLimit(expr::EventBudget::CurrentLimits(), limit,
                                     "a join gave only some of the results of one event"));
      gap.count.reset();
      sink_->TakeMark(std::move(gap), *out_);
    }
    if (work_.pending_gaps.empty()) return;
    for (Gap& gap : work_.pending_gaps.Take()) sink_->TakeMark(std::move(gap), *out_);
    events_since_gap_ = 0;
  }

  const JoinPlan plan_;
  std::unique_ptr<RowSink> sink_;
  Workspace work_;
  Limiter limiter_;
  Echoes echoes_;
  LateStart late_start_;
  std::vector<InputTests> input_tests_;  // By input.
  std::vector<size_t> sliding_;          // The inputs with [ROWS] or [RANGE].
  Chain chain_;
  std::optional<ProbeSampler> probe_sampler_;
  Order wanted_order_;
  uint64_t events_until_reorder_ = 0;  // Or 0, if the chain has the order that is wanted.
  Frontier frontier_;
  Emitter* out_ = nullptr;  // That of the current call.
  Progress emitted_;
  uint64_t events_since_gap_ = kEventsPerGap;  // So that the first loss is reported at once.
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<Filter> MakeJoin(JoinPlan plan, std::unique_ptr<RowSink> sink) {
  return std::make_unique<Join>(std::move(plan), std::move(sink));
}

}  // namespace dquob::join
