#include "scheduler/task.h"

#include <algorithm>
#include <new>
#include <tuple>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/inlined_vector.h"
#include "base/if_alive.h"
#include "channels/late_join.h"
#include "channels/warning.h"
#include "query/expr/event_budget.h"

namespace dquob {
namespace {

// A run holds back at most this much of its results. An event or result of this size has a run to
// itself, since the time that it takes is likely to grow with its size.
constexpr size_t kRunBytes = size_t{16} << 10;
constexpr size_t kRunResults = 64;
// A run aims to take one part in this of a turn, which is how far it may overstay the turn.
constexpr int kRunsPerTurn = 4;

bool IsLarge(const Item& item) {
  const Event* event = item.event();
  return event != nullptr && event->record.bytes().size() >= kRunBytes;
}

double NanosFrom(Instant from, Instant to) { return static_cast<double>(Nanos(to - from).count()); }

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

// The items of one Step, and the results that have yet to be handed over.
struct Task::Run {
  explicit Run(Instant began) : began(began) {}

  const Instant began;
  Instant rough_began;  // By Scheduler::rough_now.
  size_t items = 0;
  bool is_over = false;

  bool has_worked = false;  // On an event, and not only on marks or skipping.
  uint64_t served = 0;
  double waited_ns = 0;

  size_t result_bytes = 0;  // As a queue counts them.
  absl::InlinedVector<RunEvent, kRunResults> results;
};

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
  room_ = 0;
  if (stalled_) AwaitRoom();
  const Instant ended = scheduler_.now();
  meter_.Served(1, NanosFrom(arrival, began), began, ended);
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

// A queue must not count as drained while results of its events are still held here.
[[gnu::always_inline]] inline Queue::Entry* Task::FrontOf(size_t input) {
  Queue& queue = *current_.inputs[input];
  return run_ != nullptr ? queue.FrontWithinRun() : queue.Front();
}

// Comparing every head for every item would make a wide union's cost the square of its width.
bool Task::ChooseInRounds() {
  if (round_.empty()) {
    std::vector<std::pair<std::pair<int64_t, Instant>, size_t>> heads;
    for (size_t input = 0; input < current_.inputs.size(); ++input) {
      const Queue::Entry* entry = FrontOf(input);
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
  if (current_.inputs.size() == 1 && !by_arrival) {
    const Queue::Entry* entry = FrontOf(0);
    if (entry == nullptr) return false;
    chosen_ = 0;
    head_ = HeadOf(*entry);
    return true;
  }
  round_.clear();
  const Policy& policy = scheduler_.policy();
  bool found = false;
  std::tuple<bool, int64_t, Instant> best_rank;
  for (size_t input = 0; input < current_.inputs.size(); ++input) {
    Queue::Entry* entry = FrontOf(input);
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
  run_length_ = 1;
  room_ = 0;
  passed_over_since_.assign(current_.inputs.size(), kNever);
  if (stalled_) AwaitRoom();
  return true;
}

Instant Task::Step(Instant now, bool may_run) {
  Run run(now);
  {
    run_ = &run;
    const absl::Cleanup end_run = [this] { run_ = nullptr; };
    try {
      TakeRun(run, may_run);
    } catch (const std::bad_alloc&) {
      FailForWantOfMemory();
    }
  }
  if (stalled_) AwaitRoom();
  const Instant ended = scheduler_.now();
  if (run.has_worked) {
    meter_.Served(run.served, run.waited_ns, now, ended);
    FitRunLength(run, ended);
  }
  return ended;
}

[[gnu::always_inline]] inline void Task::Take(Run& run) {
  Queue& input = *current_.inputs[chosen_];
  const Queue::Entry& entry = *input.Front();
  passed_over_since_[chosen_] = kNever;
  if (!round_.empty()) round_.pop_back();
  cause_ = entry.arrival;
  const Event* event = entry.item.event();
  holds_an_event_ = event != nullptr;
  if (holds_an_event_) {
    if (!switches_.EnabledAt(entry.arrival)) {
      meter_.Skipped(event->record.bytes().size());
      input.Pop();
      return;
    }
    run.has_worked = true;
    ++run.served;
    run.waited_ns += NanosFrom(cause_, run.began);
    run.is_over |= IsLarge(entry.item);
  }
  // Only the failures of this rule's own actions are counted, not gaps that pass through.
  forwards_gap_ = entry.item.gap() != nullptr;
  if (current_.filter != nullptr) {
    current_.filter->Consume(chosen_, input.Pop(), *this);
  } else {
    Emit(input.Pop());
  }
}

[[gnu::always_inline]] inline bool Task::GoesOn(Run& run) {
  const Policy& policy = scheduler_.policy();
  if (run.is_over || run.items >= policy.run) return false;
  if (policy.turn == Nanos::zero()) {
    // Each item has a turn of its own. The task would win the next one only if it had no rival.
    HandOver();
    if (scheduler_.has_ready_jobs()) return false;
  } else if (run.items >= run_length_ || scheduler_.rough_now() - run.rough_began >= policy.turn) {
    return false;
  }
  if (changed_ || stalled()) return false;
  if (is_paused_) return true;
  return ChooseInput(run.began, /*by_arrival=*/false) &&
         !IsLarge(current_.inputs[chosen_]->Front()->item);
}

void Task::TakeRun(Run& run, bool may_run) {
  if (run_length_ > 1) run.rough_began = scheduler_.rough_now();
  do {
    ++run.items;
    expr::EventBudget budget(scheduler_.policy().limits);
    if (std::exchange(is_paused_, false)) {
      run.has_worked |= holds_an_event_;
      current_.filter->Resume(*this);
    } else {
      Take(run);
    }
  } while (may_run && GoesOn(run));
  HandOver();
}

// The length at most doubles, so that a few quick events do not commit the task to a long run.
void Task::FitRunLength(const Run& run, Instant ended) {
  const Policy& policy = scheduler_.policy();
  const Nanos aim = policy.turn / kRunsPerTurn;
  if (aim == Nanos::zero()) return;
  const double fitting = static_cast<double>(run.items) * static_cast<double>(aim.count()) /
                         std::max(NanosFrom(run.began, ended), 1.0);
  const size_t most = std::min(2 * run_length_, policy.run);
  run_length_ = static_cast<size_t>(std::max(1.0, std::min(fitting, static_cast<double>(most))));
}

[[gnu::always_inline]] inline void Task::Gather(Run& run, Event&& result) {
  const size_t bytes = result.record.bytes().size();
  meter_.Emitted(bytes);
  run.results.emplace_back(std::move(result), cause_);
  const size_t charge = sizeof(Queue::Entry) + bytes;
  run.result_bytes += charge;
  // A result that may fill a queue goes at once, so that the task stalls before its next item.
  if (run.results.size() == kRunResults || run.result_bytes + charge > std::min(room_, kRunBytes)) {
    HandOver();
  }
}

void Task::HandOver() {
  if (run_ == nullptr || run_->results.empty()) return;
  auto& results = run_->results;
  const absl::Cleanup clear = [this] {
    run_->results.clear();
    run_->result_bytes = 0;
  };
  room_ = SIZE_MAX;
  for (size_t i = 0; i < current_.outputs.size(); ++i) {
    // An output takes the records, so all but the last get copies.
    std::vector<RunEvent> copies;
    const bool is_last = i + 1 == current_.outputs.size();
    if (!is_last) copies.assign(results.begin(), results.end());
    const Room room = current_.outputs[i]->Forward(is_last ? EventRun(results) : EventRun(copies));
    stalled_ |= room.is_full;
    room_ = std::min(room_, room.bytes);
  }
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
  Event* const event = item.event();
  if (event != nullptr && run_ != nullptr && !IsLarge(item)) {
    return Gather(*run_, std::move(*event));
  }
  HandOver();
  if (event != nullptr) {
    meter_.Emitted(event->record.bytes().size());
    room_ = 0;
    Offer offer(std::move(event->record));
    offer.envelope = event->envelope;
    offer.set_arrival(cause_);
    for (const auto& output : current_.outputs) stalled_ |= !output->Forward(offer);
    return;
  }
  if (current_.carries_on && AsLateJoin(item) != nullptr) return;
  const Gap* gap = item.gap();
  if (gap != nullptr) room_ = 0;
  if (gap != nullptr && gap->reason == Gap::Reason::kActionFailed && !forwards_gap_ &&
      !IsWarning(*gap)) {
    meter_.Failed();
  }
  for (const auto& output : current_.outputs) stalled_ |= !output->Forward(item);
}

void Task::Switch(std::string_view rule, bool enabled) {
  HandOver();
  if (current_.on_switch) current_.on_switch(rule, enabled, cause_);
}

// An action may take any time, so no earlier result waits for it.
void Task::BeginAction() {
  HandOver();
  action_began_ = scheduler_.now();
}

void Task::EndAction() {
  const Instant now = scheduler_.now();
  meter_.Acted(action_began_, now);
  if (run_ != nullptr && now - run_->began >= scheduler_.policy().turn) run_->is_over = true;
}

}  // namespace dquob
