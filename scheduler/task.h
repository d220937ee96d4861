#ifndef DQUOB_SCHEDULER_TASK_H_
#define DQUOB_SCHEDULER_TASK_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "channels/channel.h"
#include "channels/filter.h"
#include "channels/queue.h"
#include "scheduler/scheduler.h"
#include "scheduler/switch_log.h"
#include "scheduler/task_meter.h"

namespace dquob {

// One version of a rule: what it reads, does and writes.
struct Generation {
  // Its successor starts when all of these are sealed and empty.
  std::vector<std::shared_ptr<Queue>> inputs;
  std::unique_ptr<Filter> filter;                 // Null forwards the only input.
  std::vector<std::shared_ptr<Channel>> outputs;  // Each gets every result.
  // Run after the predecessor's last result, and before this generation's first.
  std::vector<std::function<void()>> on_start;
  // Whether the filter takes over its predecessor's state.
  bool inherits = false;
  // Whether its readers have had a predecessor's results. They have then missed nothing, so it
  // passes no LateJoin mark on to them.
  bool carries_on = false;
  // What arrived by then goes first, whatever its timestamp: the standing requests that it was
  // given.
  Instant primed_until = Instant::min();
  // Carries out Emitter::Switch, for the event that arrived at the given time.
  std::function<void(std::string_view rule, bool enabled, Instant cause)> on_switch;
  // If set, there is no filter: the outputs end with this status, and so does the task.
  std::optional<absl::Status> farewell;
};

// A running rule. It moves items from its queues through its filter to its channels, and is simply
// not runnable while one of those is full. A Strand runs it.
//
// It takes cheap items in runs, each with one reading of the clock and one hand-over of results.
// What is done between two events ends the run, and so falls between the same two as without it.
class Task final : public std::enable_shared_from_this<Task>,
                   private Emitter,
                   private Queue::Shortcut {
 public:
  Task(Scheduler& scheduler, bool enabled) : scheduler_(scheduler), switches_(enabled) {}
  ~Task() override { CloseShortcut(); }

  // For any thread.
  //
  // A queue that wakes this task.
  std::shared_ptr<Queue> NewInput(QueueLimits limits,
                                  const TimeSource& clock = TimeSource::System());
  // Takes over after the last event of the generation before.
  void Append(Generation generation);
  // Runs `work` between two events.
  void Interject(std::function<void()> work);
  // Calls Filter::Tick between two events. The filter's clock stands still while an output is full,
  // since an input that is not being read is not idle. `idle_at` is empty, or has for each input
  // what Filter::HeardIdle is to be told, by the scheduler's clock; Instant::min() for nothing.
  void Tick(std::vector<Instant> idle_at = {});
  // Takes no item until it is released, as if an output were full.
  void Hold() { ++holds_; }
  void Release();
  // Stops at once, and says nothing to the outputs.
  void Cancel();
  void RunOn(std::weak_ptr<Job> job);
  // For a task that must keep its order with others. OpenShortcut then does nothing.
  void ForbidShortcut() { forbids_shortcut_ = true; }
  bool finished() const { return finished_; }
  // Those that have been appended, and have not begun.
  size_t generations_in_waiting() const { return generations_in_waiting_; }
  SwitchLog& switches() { return switches_; }
  TaskTotals totals() const { return meter_.totals(); }

  // For the strand that has the task's turn.
  //
  // Whether it has an item. If so, head() is that of the one which Step would take.
  bool Peek(Instant now, bool by_arrival);
  const Head& head() const { return head_; }
  // An output is full, or it is held.
  bool stalled() const { return stalled_ || holds_ > 0; }
  // Takes that item and, if `may_run`, a run of those that follow. Their results have all been
  // handed over when it returns. It gives the time at which it finished.
  Instant Step(Instant now, bool may_run);
  // After a Peek that found nothing. If it only forwards and the node is not busy, its producer's
  // thread does that until the next Peek.
  void OpenShortcut();

 private:
  struct Run;

  bool Pass(Offer& event) override;
  void CloseShortcut();

  void Emit(Item item) override;
  void Switch(std::string_view rule, bool enabled) override;
  bool Pause() override { return is_paused_ = true; }
  void BeginAction() override;
  void EndAction() override;

  void Wake(const Head& head);
  void ApplyChanges();
  void TakeRun(Run& run, bool may_run);
  void Take(Run& run);
  // Whether the run may have one more item, which is then chosen.
  bool GoesOn(Run& run);
  void Gather(Run& run, Event&& result);
  void HandOver();
  void FitRunLength(const Run& run, Instant ended);
  void FailForWantOfMemory();
  bool Succeed();
  void AwaitRoom();
  void TickFilter(const std::vector<Instant>& idle_at);
  bool ChooseInput(Instant now, bool by_arrival);
  bool ChooseInRounds();
  Queue::Entry* FrontOf(size_t input);

  Scheduler& scheduler_;
  SwitchLog switches_;
  TaskMeter meter_;

  Mutex mutex_;
  std::weak_ptr<Job> job_ ABSL_GUARDED_BY(mutex_);
  std::vector<Generation> appended_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::function<void()>> interjected_ ABSL_GUARDED_BY(mutex_);
  bool cancelled_ ABSL_GUARDED_BY(mutex_) = false;
  std::atomic<bool> changed_ = false;
  std::atomic<bool> room_freed_ = false;
  std::atomic<bool> finished_ = false;
  std::atomic<bool> tick_is_due_ = false;
  std::atomic<bool> forbids_shortcut_ = false;
  std::atomic<int> holds_ = 0;
  std::atomic<size_t> generations_in_waiting_ = 0;

  // The rest belongs to whichever thread has the task's turn, or is in Pass.
  Generation current_;
  std::deque<Generation> successors_;
  std::vector<Instant> passed_over_since_;  // For each input; kNever if it is not waiting.
  std::vector<size_t> round_;  // Of a task with very many inputs: those still due, last first.
  size_t chosen_ = 0;
  Head head_;
  Instant cause_;          // The arrival of the item in hand.
  Run* run_ = nullptr;     // During a Step.
  size_t run_length_ = 1;  // How many items would take a small part of a turn, by the last run.
  size_t room_ = 0;        // What the outputs' queues had left at the last hand-over, in bytes.
  Instant action_began_;
  std::optional<Instant> last_tick_;
  Instant filter_clock_;
  bool has_shortcut_ = false;
  bool stalled_ = false;
  bool forwards_gap_ = false;
  bool holds_an_event_ = false;
  bool is_paused_ = false;  // The filter has more to do for the item in hand.
};

}  // namespace dquob

#endif  // DQUOB_SCHEDULER_TASK_H_
