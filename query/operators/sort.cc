#include "query/operators/sort.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <string>
#include <utility>

#include "base/option_names.h"
#include "base/status.h"
#include "channels/late_join.h"
#include "query/expr/compiled.h"
#include "query/operators/inner_emitter.h"
#include "query/operators/loss_report.h"
#include "query/state/until.h"
#include "schemas/trusted_record.h"

namespace dquob {
namespace {

// The number of rows up to the last in the range.
uint64_t EndOf(RowRange range) { return range.limit ? range.offset + *range.limit : UINT64_MAX; }

std::string Explain(Loss why) {
  if (why == Loss::kResized)
    return "a parameter raised the LIMIT after these rows had been left out";
  if (why == Loss::kAbandoned)
    return "the rule was replaced or dropped before its rows were sorted";
  if (why == Loss::kCutShort) return "an input failed before the rows were sorted";
  return Cat("memory is spent, so ORDER BY left out its last rows; add a LIMIT, or raise ",
             OptionName(OptionId::kJoinMemory));
}

class Sort final : public RowSink {
 public:
  Sort(const std::vector<SortKey>& keys, bool breaks_ties, RowRange range, Project project,
       std::shared_ptr<MemoryBudget> memory)
      : values_(ValuesOf(keys)),
        codec_(keys),
        breaks_ties_(breaks_ties),
        range_(range),
        project_(std::move(project)),
        state_{.account = MemoryAccount(std::move(memory))} {}

  void TakeRow(const expr::Row& row, std::span<const Event* const> events, const Envelope& envelope,
               Emitter& out) override {
    const std::span<const expr::Value> values = values_.Evaluate(row);
    if (values.empty()) return out.Emit(FailureGap(values_.error()));
    key_ = codec_.Encode(values);
    if (breaks_ties_) AppendTieBreak(events, envelope, key_);
    const std::string_view key = key_;
    if (state_.cutoff && key >= *state_.cutoff) {
      ++state_.left_out;
      return;
    }
    InnerEmitter keeping(out, [&](Item&& result) {
      result.event() != nullptr ? Hold(key, std::move(*result.event()))
                                : out.Emit(std::move(result));
    });
    project_.Emit(row, events, envelope, keeping);
  }

  void TakeMark(Item mark, Emitter& out) override {
    if (mark.progress() != nullptr) return;
    if (Gap* gap = mark.gap(); gap != nullptr && gap->until && AsLateJoin(mark) == nullptr) {
      gap->until = kForEver;
    }
    if (const End* end = mark.end()) {
      if (end->status.ok()) EmitAll(out);
      GiveUp(end->status.ok() ? state_.cut_by : Loss::kCutShort, out);
    }
    out.Emit(std::move(mark));
  }

  void Tick(Emitter& /*out*/) override { Shed(); }

  void Inherit(RowSink& previous) override {
    auto& before = static_cast<Sort&>(previous);
    state_ = std::move(before.state_);
    if (EndOf(range_) > EndOf(before.range_)) state_.cut_by = Loss::kResized;
  }

  void Abandon(Emitter& out) override { GiveUp(Loss::kAbandoned, out); }

 private:
  using Rows = std::multimap<std::string, Event, std::less<>>;
  struct State {
    MemoryAccount account;
    Rows rows;
    // The least key that has been left out. What it holds is all of the results before that.
    std::optional<std::string> cutoff;
    uint64_t left_out = 0;
    uint64_t passed = 0;  // Rows that have been emitted, or are before the offset.
    Loss cut_by = Loss::kMemory;
  };

  static uint64_t BytesOf(const Rows::value_type& row) {
    // The tree's links, the record's anchor, and the allocator's own use.
    constexpr uint64_t kOverhead = 128;
    return sizeof(row) + kOverhead + row.first.size() + row.second.record.bytes().size();
  }

  void Hold(std::string_view key, Event event) {
    TrustedRecord::Unbatch(event.record);
    const auto row = state_.rows.emplace(key, std::move(event));
    const uint64_t bytes = BytesOf(*row);
    while (state_.rows.size() > EndOf(range_) || !state_.account.TryTake(bytes)) {
      if (state_.rows.size() <= EndOf(range_)) state_.cut_by = Loss::kMemory;
      const bool is_last = std::next(row) == state_.rows.end();
      LeaveOutLast(/*is_charged=*/!is_last);
      if (is_last) break;
    }
    Shed();
  }

  void LeaveOutLast(bool is_charged) {
    const auto last = std::prev(state_.rows.end());
    if (is_charged) state_.account.Release(BytesOf(*last));
    state_.cutoff = std::move(state_.rows.extract(last).key());
    ++state_.left_out;
  }

  void Shed() {
    while (!state_.rows.empty() && state_.account.MustShed()) {
      LeaveOutLast(/*is_charged=*/true);
      state_.cut_by = Loss::kMemory;
    }
  }

  void EmitAll(Emitter& out) {
    for (auto& [key, event] : std::exchange(state_.rows, {})) {
      const uint64_t position = state_.passed++;
      if (position >= range_.offset && position < EndOf(range_)) out.Emit(std::move(event));
    }
  }

  // Reports the rows in the range that have not been emitted.
  void GiveUp(Loss why, Emitter& out) {
    const uint64_t from = std::max(state_.passed, range_.offset);
    const uint64_t to =
        std::min(state_.passed + state_.rows.size() + state_.left_out, EndOf(range_));
    state_.rows.clear();
    state_.left_out = 0;
    state_.account.Release(state_.account.held());
    if (to > from) out.Emit(Gap{Gap::Reason::kEvicted, to - from, Explain(why), kForEver});
  }

  expr::Values values_;
  KeyCodec codec_;
  const bool breaks_ties_;
  std::string key_;
  const RowRange range_;
  Project project_;
  State state_;
};

class FirstRows final : public RowStage {
 public:
  FirstRows(RowRange range, std::unique_ptr<RowSink> next_stage)
      : RowStage(std::move(next_stage)), range_(range) {}

  void TakeRow(const expr::Row& row, std::span<const Event* const> events, const Envelope& envelope,
               Emitter& out) override {
    if (IsOpen(out) && seen_++ >= range_.offset) next().TakeRow(row, events, envelope, out);
    IsOpen(out);
  }

  void TakeMark(Item mark, Emitter& out) override {
    if (!IsOpen(out)) return;
    ended_ = mark.end() != nullptr;
    next().TakeMark(std::move(mark), out);
  }

  void Tick(Emitter& out) override {
    if (IsOpen(out)) RowStage::Tick(out);
  }

  void Inherit(RowSink& previous) override {
    RowStage::Inherit(previous);
    seen_ = static_cast<FirstRows&>(previous).seen_;
    ended_ = static_cast<FirstRows&>(previous).ended_;
  }

 private:
  // Ends the results if the limit has been reached.
  bool IsOpen(Emitter& out) {
    if (!ended_ && (range_.limit == 0U || seen_ >= EndOf(range_))) {
      ended_ = true;
      next().TakeMark(End{}, out);
    }
    return !ended_;
  }

  const RowRange range_;
  uint64_t seen_ = 0;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<RowSink> MakeSort(const std::vector<SortKey>& keys, bool breaks_ties,
                                  RowRange range, Project project,
                                  std::shared_ptr<MemoryBudget> memory) {
  return std::make_unique<Sort>(keys, breaks_ties, range, std::move(project), std::move(memory));
}

std::unique_ptr<RowSink> MakeLimit(RowRange range, std::unique_ptr<RowSink> next) {
  return std::make_unique<FirstRows>(range, std::move(next));
}

}  // namespace dquob
