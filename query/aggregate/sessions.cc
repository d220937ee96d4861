#include <algorithm>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <queue>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "base/status.h"
#include "channels/late_join.h"
#include "channels/stamping.h"
#include "query/aggregate/aggregate.h"
#include "query/aggregate/group_io.h"
#include "query/state/key_map.h"
#include "query/state/until.h"

namespace dquob::aggregate {
namespace {

// For each key, how long a session that has lost a row may last. Keys share its entries, so that it
// needs no more memory as they come.
class SpoiltKeys {
 public:
  Wide Until(std::string_view key) const {
    return until_.empty() ? all_ : std::max(all_, until_[StableHash(key) % kEntries]);
  }
  void Spoil(std::string_view key, Wide until) {
    until_.resize(kEntries, Progress::kNone);
    Wide& entry = until_[StableHash(key) % kEntries];
    entry = std::max(entry, until);
  }
  void SpoilAll(Wide until) { all_ = std::max(all_, until); }

 private:
  static constexpr size_t kEntries = 4096;

  std::vector<Wide> until_;
  Wide all_ = Progress::kNone;
};

class Sessions final : public RowStage {
 public:
  Sessions(Plan plan, std::unique_ptr<RowSink> next_stage)
      : RowStage(std::move(next_stage)),
        plan_(std::move(plan)),
        clock_(plan_.grid->clock),
        silence_(plan_.grid->size),
        io_(plan_, next()),
        layout_(std::make_shared<Layout>(plan_.calls)),
        state_{.account = MemoryAccount(plan_.memory)} {}

  void TakeRow(const expr::Row& row, std::span<const Event* const> events, const Envelope& envelope,
               Emitter& out) override {
    if (state_.finished) return;
    if (clock_.IsLate(envelope, state_.progress)) {
      state_.losses.Add(LateBy(clock_), 1);
    } else if (const std::optional<GroupIo::Input> input = io_.Read(row, events, envelope, out)) {
      Add(*input, envelope);
      if (plan_.memory != nullptr && plan_.memory->must_shed()) Shed();
    }
    state_.losses.CountRow(next(), out);
  }

  void TakeMark(Item mark, Emitter& out) override {
    if (state_.finished) return;
    if (const Progress* progress = mark.progress()) {
      Raise(state_.progress, *progress);
      return Advance(out);
    }
    if (const Progress* unseen = AsLateJoin(mark)) {
      Raise(state_.unseen, *unseen);
      // The sessions of those rows are missing from the results.
      return next().TakeMark(std::move(mark), out);
    }
    if (Gap* gap = mark.gap(); gap != nullptr && gap->until) gap->until = kForEver;
    if (const End* end = mark.end()) {
      if (end->status.ok()) Close(Wide{kNoBound} + silence_, out);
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
    auto& before = static_cast<Sessions&>(previous);
    io_.Inherit(before.io_);
    state_ = std::move(before.state_);
    // The groups point to the earlier layout.
    *before.layout_ = std::move(*layout_);
    layout_ = before.layout_;
    before.state_.finished = true;
    if (silence_ == before.silence_) return;
    state_.losses.Add(Loss::kResized, state_.starts.size(), Until(state_.latest));
    Clear();
    state_.spoilt_by = Loss::kStraddled;
  }

  void Abandon(Emitter& out) override {
    if (!state_.finished) GiveUp(Loss::kAbandoned, out);
    RowStage::Abandon(out);
  }

 private:
  struct Session {
    int64_t first;
    int64_t last;
    int64_t other_clock;  // Of its first row.
    int64_t reminder;
    Group group;
    uint64_t bytes = 0;
  };
  // The open sessions of a key, in order.
  using Open = std::vector<Session>;
  // A row of one of the key's sessions: the last, when the reminder was made.
  using Reminder = std::pair<int64_t, std::string>;
  struct State {
    MemoryAccount account;
    KeyMap<std::string, Open> keys;
    std::priority_queue<Reminder, std::vector<Reminder>, std::greater<>> reminders;
    absl::btree_multiset<int64_t> starts;
    SpoiltKeys spoilt;
    Loss spoilt_by = Loss::kMemory;
    Progress progress;  // Of the rows.
    Progress unseen;    // The rows that came before the query did.
    int64_t emitted = Progress::kNone;
    int64_t latest = Progress::kNone;
    LossReport losses{kAggregateWords};
    bool finished = false;
  };

  Wide EndOf(const Session& session) const { return Wide{session.last} + silence_; }
  Progress Until(int64_t start) const { return clock_.Point(start, kNoBound); }

  void Add(const GroupIo::Input& input, const Envelope& envelope) {
    const int64_t at = clock_.Of(envelope);
    state_.latest = std::max(state_.latest, at);
    Open& open = state_.keys[input.key];
    auto session =
        std::ranges::partition_point(open, [&](const Session& one) { return EndOf(one) <= at; });
    if (session == open.end() || at < session->first) {
      if (at < state_.spoilt.Until(input.key)) return LoseKey(input.key, at, state_.spoilt_by, 1);
      if (session == open.end() || Wide{at} + silence_ <= session->first) {
        session = open.insert(session, {at, at, 0, at, Group(*layout_)});
        state_.reminders.emplace(at, input.key);
      } else {
        ForgetStart(*session);
      }
      state_.starts.insert(session->first = at);
      session->other_clock = RowClock{!clock_.steps}.Of(envelope);
    }
    session->last = std::max(session->last, at);
    session->group.Add(input.row);
    if (const auto later = std::next(session);
        later != open.end() && later->first < EndOf(*session)) {
      session->group.Merge(later->group);
      session->last = later->last;
      Forget(*later);
      open.erase(later);
      TidyReminders();
    }
    // Its places in the table, among the reminders and among the starts.
    constexpr uint64_t kOverhead = 256;
    const uint64_t bytes = kOverhead + 2 * input.key.size() + session->group.ExtraBytes();
    if (state_.account.TryResize(session->bytes, bytes)) return;
    LoseKey(input.key, at, state_.spoilt_by = Loss::kMemory, 0);
  }

  void ForgetStart(const Session& session) {
    state_.starts.erase(state_.starts.find(session.first));
  }

  void Forget(const Session& session) {
    ForgetStart(session);
    state_.account.Release(session.bytes);
  }

  // A later row could join any of the key's sessions to the one that lacks a row, so all of them
  // go.
  void LoseKey(std::string_view key, int64_t at, Loss why, uint64_t rows) {
    const auto found = state_.keys.find(key);
    for (const Session& session : found->second) {
      rows += session.group.rows();
      at = std::max(at, session.last);
      Forget(session);
    }
    state_.spoilt.Spoil(key, Wide{at} + silence_);
    state_.losses.Add(why, rows, Until(at));
    state_.keys.erase(found);
    TidyReminders();
  }

  // Reminders of sessions that have gone are charged to nobody.
  void TidyReminders() {
    if (state_.reminders.size() <= 2 * state_.starts.size() + 1024) return;
    state_.reminders = {};
    for (const auto& [key, open] : state_.keys) {
      for (const Session& session : open) state_.reminders.emplace(session.reminder, key);
    }
  }

  void Shed() {
    if (state_.keys.empty() || !state_.account.MustShed()) return;
    std::vector<std::string> keys;
    for (const auto& [key, open] : state_.keys) keys.push_back(key);
    // In order, so that the loss owes nothing to the hash; and an eighth at least, to be worth
    // that.
    std::ranges::sort(keys);
    const size_t most_kept = keys.size() - keys.size() / 8;
    for (; !keys.empty() && (keys.size() > most_kept || state_.account.MustShed());
         keys.pop_back()) {
      LoseKey(keys.back(), Progress::kNone, state_.spoilt_by = Loss::kMemory, 0);
    }
  }

  void Clear() {
    if (state_.latest != Progress::kNone) state_.spoilt.SpoilAll(Wide{state_.latest} + silence_);
    state_.keys.clear();
    state_.reminders = {};
    state_.starts.clear();
    state_.account.Release(state_.account.held());
  }

  void GiveUp(Loss why, Emitter& out) {
    state_.losses.Add(why, state_.starts.size(), Until(state_.latest));
    Clear();
    state_.losses.Flush(next(), out);
    state_.finished = true;
  }

  void Advance(Emitter& out) {
    const int64_t reached = clock_.Of(state_.progress);
    Close(reached, out);
    const int64_t held =
        state_.starts.empty() ? reached : std::min(reached, *state_.starts.begin());
    if (held <= state_.emitted) return;
    state_.emitted = held;
    state_.losses.Flush(next(), out);
    next().TakeMark(clock_.Point(held, Progress::kNone), out);
  }

  // Emits the sessions that end at or before `reached`.
  void Close(Wide reached, Emitter& out) {
    while (!state_.reminders.empty() && Wide{state_.reminders.top().first} + silence_ <= reached) {
      Reminder reminder = state_.reminders.top();
      state_.reminders.pop();
      const auto found = state_.keys.find(reminder.second);
      if (found == state_.keys.end()) continue;
      Open& open = found->second;
      Session& session = open.front();
      // It may be that of a session which has been merged or lost.
      if (session.reminder != reminder.first) continue;
      if (session.last > reminder.first) {
        state_.reminders.emplace(session.reminder = session.last, std::move(reminder.second));
        continue;
      }
      Emit(found->first, session, out);
      Forget(session);
      open.erase(open.begin());
      if (open.empty()) state_.keys.erase(found);
    }
  }

  void Emit(std::string_view key, Session& session, Emitter& out) {
    state_.losses.Flush(next(), out);
    const Progress point = clock_.Point(session.first, session.other_clock);
    const int64_t unseen = clock_.Of(state_.unseen);
    // It may have begun with a row that came before the query did.
    if (unseen != Progress::kNone && session.first < Wide{unseen} + silence_) {
      return next().TakeMark(LateJoin(point), out);
    }
    io_.SetWindow(session.first, EndOf(session));
    io_.Emit(key, session.group, {.time_ns = point.time_ns, .step = point.step}, out);
  }

  const Plan plan_;
  const RowClock clock_;
  const int64_t silence_;
  GroupIo io_;
  std::shared_ptr<Layout> layout_;
  State state_;
};

}  // namespace

std::unique_ptr<RowSink> MakeSessions(Plan plan, std::unique_ptr<RowSink> next) {
  return std::make_unique<Sessions>(std::move(plan), std::move(next));
}

}  // namespace dquob::aggregate
