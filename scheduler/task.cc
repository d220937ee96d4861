#include "scheduler/task.h"

#include <algorithm>
#include <new>
#include <tuple>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/if_alive.h"
#include "channels/late_join.h"
#include "query/expr/event_budget.h"

namespace dquob {
namespace {

// Marks carry no timestamp, and cost little, so they go first.
Head HeadOf(const Queue::Entry& entry) {
  const Event* event = entry.item.event();
  return {event != nullptr ? event->envelope.time_ns : Progress::kNone, entry.arrival};
}

// How much one producer's thread does in place of workers. A pass that is slow, because its state
// is cold or its readers are many, is better left to a worker, which takes events in runs.
struct ShortcutBudget {
  static constexpr int kLongestChain = 4;  // Each rule of a chain holds two more locks.
  static constexpr Nanos kQuickPass = std::chrono::microseconds(1);
  static constexpr int kShareOfSlowPasses = 4;  // They get one part in this of the time.
  static constexpr Nanos kBurst = std::chrono::milliseconds(2);

  static ShortcutBudget& OfThisThread() {
    static thread_local ShortcutBudget budget;
    return budget;
  }

  bool Allows(Instant now) const { return depth < kLongestChain && paid_off_at < now + kBurst; }
  void Spend(Instant began, Instant ended) {
    if (ended - began <= kQuickPass) return;
    // The thread may have lost its core.
    paid_off_at =
        std::max(paid_off_at, began) + std::min(kShareOfSlowPasses * Nanos(ended - began), kBurst);
  }

  int depth = 0;
  Instant paid_off_at;
};

// Takes the place of a filter that has failed, so that the rule's queues go on emptying.
class Discard final : public Filter {
 public:
  void Consume(size_t /*input*/, Item /*item*/, Emitter& /*out*/) override {}
};

}  // namespace

std::shared_ptr<Queue> Task::NewInput(QueueLimits limits, const TimeSource& clock) {
  return std::make_shared<Queue>(limits,
                                 IfAlive(weak_from_this(),
                                         [](Task& task, int64_t time_ns, Instant arrival) {
                                           task.Wake({time_ns, arrival});
                                         }),
                                 clock);
}

void Task::Append(Generation generation) {
  {
    MutexLock lock(mutex_);
    appended_.push_back(std::move(generation));
    ++generations_in_waiting_;
    changed_ = true;
  }
  Wake(Head());
}

void Task::Interject(std::function<void()> work) {
  {
    MutexLock lock(mutex_);
    interjected_.push_back(std::move(work));
    changed_ = true;
  }
  Wake(Head());
}

void Task::Tick(std::vector<Instant> idle_at) {
  if (tick_is_due_.exchange(true)) return;
  Interject([this, idle_at = std::move(idle_at)] { TickFilter(idle_at); });
}

void Task::TickFilter(const std::vector<Instant>& idle_at) {
  tick_is_due_ = false;
  const Instant now = scheduler_.now();
  if (!last_tick_) filter_clock_ = now;
  const Instant before = std::exchange(last_tick_, now).value_or(now);
  // A stalled filter is ticked too, since it may have to give memory back to other queries.
  if (stalled()) {
    meter_.Stalled(before, now);
  } else {
    filter_clock_ += now - before;
  }
  if (finished_ || current_.filter == nullptr || holds_ > 0) return;
  const bool forwarded_gap = std::exchange(forwards_gap_, false);
  const bool was_stalled = stalled_;
  expr::EventBudget budget(scheduler_.policy().limits);
  // The times are of the newest generation's inputs.
  const bool are_current =
      !was_stalled && successors_.empty() && idle_at.size() == current_.inputs.size();
  for (size_t input = 0; are_current && input < idle_at.size(); ++input) {
    if (idle_at[input] == Instant::min()) continue;
    current_.filter->HeardIdle(input, filter_clock_ - (now - idle_at[input]));
  }
  try {
    current_.filter->Tick(filter_clock_, *this);
  } catch (const std::bad_alloc&) {
    FailForWantOfMemory();
  }
  forwards_gap_ = forwarded_gap;
  if (stalled_ && !was_stalled) AwaitRoom();
}

void Task::Release() {
  --holds_;
  Wake(Head());
}

void Task::Cancel() {
  {
    MutexLock lock(mutex_);
    cancelled_ = true;
    changed_ = true;
  }
  Wake(Head());
}

void Task::RunOn(std::weak_ptr<Job> job) {
  MutexLock lock(mutex_);
  job_ = std::move(job);
}

void Task::Wake(const Head& head) {
  std::shared_ptr<Job> job;
  {
    MutexLock lock(mutex_);
    job = job_.lock();
  }
  if (job != nullptr) scheduler_.Wake(*job, head);
}

void Task::ApplyChanges() {
  std::vector<std::function<void()>> interjected;
  {
    MutexLock lock(mutex_);
    interjected.swap(interjected_);
    changed_ = false;
    finished_ = finished_ || cancelled_;
    for (Generation& generation : appended_) successors_.push_back(std::move(generation));
    appended_.clear();
  }
  for (const std::function<void()>& work : interjected) work();
  if (!finished_) return;
  current_ = {};
  is_paused_ = false;
  successors_.clear();
}

void Task::OpenShortcut() {
  has_shortcut_ = current_.filter == nullptr && current_.inputs.size() == 1 &&
                  successors_.empty() && !stalled() &&
                  current_.inputs.front()->Front() == nullptr && !forbids_shortcut_ &&
                  scheduler_.HasIdleWorkers();
  if (has_shortcut_) current_.inputs.front()->SetShortcut(this);
}

void Task::CloseShortcut() {
  if (std::exchange(has_shortcut_, false)) current_.inputs.front()->SetShortcut(nullptr);
}

bool Task::Pass(Offer& event) {
  ShortcutBudget& budget = ShortcutBudget::OfThisThread();
  const Instant began = scheduler_.now();
  if (changed_ || stalled() || forbids_shortcut_ || !budget.Allows(began)) return false;
  const Instant arrival = event.arrival(began);
  if (!switches_.EnabledAt(arrival)) {
    meter_.Skipped(event.bytes().size());
    return true;
  }
  ++budget.depth;
  // The event goes on to the input's other readers.
  const absl::Cleanup restore =
      [&event, &budget, late = std::pair(event.envelope.late_time, event.envelope.late_step),
       has_several = event.has_several_readers] {
        --budget.depth;
        std::tie(event.envelope.late_time, event.envelope.late_step) = late;
        event.has_several_readers = has_several;
      };
  meter_.Emitted(event.bytes().size());
  for (const auto& output : current_.outputs) stalled_ |= !output->Forward(event);
  if (stalled_) AwaitRoom();
  const Instant ended = scheduler_.now();
  meter_.Served(arrival, began, ended);
  budget.Spend(began, ended);
  return true;
}

bool Task::Peek(Instant now, bool by_arrival) {
  CloseShortcut();
  if (changed_) ApplyChanges();
  if (stalled_ && room_freed_.exchange(false)) AwaitRoom();
  if (is_paused_) return true;
  do {
    if (ChooseInput(now, by_arrival)) return true;
  } while (Succeed());
  return false;
}

// Comparing every head for every item would make a wide union's cost the square of its width.
bool Task::ChooseInRounds() {
  if (round_.empty()) {
    std::vector<std::pair<std::pair<int64_t, Instant>, size_t>> heads;
    for (size_t input = 0; input < current_.inputs.size(); ++input) {
      const Queue::Entry* entry = current_.inputs[input]->Front();
      if (entry != nullptr) heads.emplace_back(scheduler_.policy().Rank(HeadOf(*entry)), input);
    }
    std::sort(heads.rbegin(), heads.rend());
    for (const auto& [rank, input] : heads) round_.push_back(input);
  }
  if (round_.empty()) return false;
  chosen_ = round_.back();
  head_ = HeadOf(*current_.inputs[chosen_]->Front());
  return true;
}

bool Task::ChooseInput(Instant now, bool by_arrival) {
  constexpr size_t kMostComparedInputs = 64;
  if (!by_arrival && current_.inputs.size() > kMostComparedInputs) return ChooseInRounds();
  round_.clear();
  const Policy& policy = scheduler_.policy();
  bool found = false;
  std::tuple<bool, int64_t, Instant> best_rank;
  for (size_t input = 0; input < current_.inputs.size(); ++input) {
    Queue::Entry* entry = current_.inputs[input]->Front();
    if (entry == nullptr) continue;
    // A mark is dated when it is queued, and must not hold back the results of older events.
    if (by_arrival && !entry->item.event()) entry->arrival = std::min(entry->arrival, cause_);
    const Head head = HeadOf(*entry);
    Instant& since = passed_over_since_[input];
    since = std::min(since, now);
    const bool by_time = policy.earliest_job_first && !by_arrival;
    const bool can_wait =
        by_time && now - since < policy.age_limit && head.arrival > current_.primed_until;
    const std::tuple rank(can_wait, can_wait ? head.time_ns : 0, head.arrival);
    if (found && rank >= best_rank) continue;
    found = true;
    head_ = head;
    best_rank = rank;
    chosen_ = input;
  }
  return found;
}

bool Task::Succeed() {
  if (successors_.empty()) return false;
  if (!std::ranges::all_of(current_.inputs, &Queue::Exhausted)) return false;
  Generation next = std::move(successors_.front());
  successors_.pop_front();
  --generations_in_waiting_;
  if (current_.filter != nullptr) {
    if (next.inherits && next.filter != nullptr) {
      next.filter->Inherit(*current_.filter);
    } else {
      current_.filter->Abandon(*this);
    }
  }
  if (next.farewell) {
    Emit(End{*next.farewell});
    finished_ = true;
    next = {};
  }
  for (const std::function<void()>& work : std::exchange(next.on_start, {})) work();
  current_ = std::move(next);
  round_.clear();
  passed_over_since_.assign(current_.inputs.size(), kNever);
  if (stalled_) AwaitRoom();
  return true;
}

Instant Task::Step(Instant now) {
  try {
    expr::EventBudget budget(scheduler_.policy().limits);
    if (std::exchange(is_paused_, false)) {
      current_.filter->Resume(*this);
    } else if (!Take()) {
      return scheduler_.now();
    }
  } catch (const std::bad_alloc&) {
    FailForWantOfMemory();
  }
  if (stalled_) AwaitRoom();
  const Instant ended = scheduler_.now();
  if (holds_an_event_) meter_.Served(cause_, now, ended);
  return ended;
}

bool Task::Take() {
  Queue& input = *current_.inputs[chosen_];
  const Queue::Entry& entry = *input.Front();
  passed_over_since_[chosen_] = kNever;
  if (!round_.empty()) round_.pop_back();
  cause_ = entry.arrival;
  const Event* event = entry.item.event();
  holds_an_event_ = event != nullptr;
  if (holds_an_event_ && !switches_.EnabledAt(entry.arrival)) {
    meter_.Skipped(event->record.bytes().size());
    input.Pop();
    return false;
  }
  // Only the failures of this rule's own actions are counted, not gaps that pass through.
  forwards_gap_ = entry.item.gap() != nullptr;
  if (current_.filter != nullptr) {
    current_.filter->Consume(chosen_, input.Pop(), *this);
  } else {
    Emit(input.Pop());
  }
  return true;
}

// The filter may be halfway through a change to its state, so it can give no more results.
void Task::FailForWantOfMemory() {
  is_paused_ = false;
  current_.filter.reset();
  current_.filter = std::make_unique<Discard>();
  Emit(End{absl::ResourceExhaustedError("the node ran out of memory while it ran the query")});
}

void Task::AwaitRoom() {
  const auto resume = IfAlive(weak_from_this(), [](Task& task) {
    task.room_freed_ = true;
    task.Wake(Head());
  });
  stalled_ = !std::ranges::all_of(current_.outputs,
                                  [&](const auto& output) { return output->HasRoom(resume); });
}

void Task::Emit(Item item) {
  if (Event* event = item.event()) {
    meter_.Emitted(event->record.bytes().size());
    Offer offer(std::move(event->record));
    offer.envelope = event->envelope;
    offer.set_arrival(cause_);
    for (const auto& output : current_.outputs) stalled_ |= !output->Forward(offer);
    return;
  }
  if (current_.carries_on && AsLateJoin(item) != nullptr) return;
  const Gap* gap = item.gap();
  if (gap != nullptr && gap->reason == Gap::Reason::kActionFailed && !forwards_gap_) {
    meter_.Failed();
  }
  for (const auto& output : current_.outputs) stalled_ |= !output->Forward(item);
}

void Task::Switch(std::string_view rule, bool enabled) {
  if (current_.on_switch) current_.on_switch(rule, enabled, cause_);
}

void Task::BeginAction() { action_began_ = scheduler_.now(); }

void Task::EndAction() { meter_.Acted(action_began_, scheduler_.now()); }

}  // namespace dquob
