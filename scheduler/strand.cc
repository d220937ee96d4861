#include "scheduler/strand.h"

#include <algorithm>

namespace dquob {

void Strand::Adopt(const std::shared_ptr<Task>& task, const std::shared_ptr<Strand>& from) {
  const std::shared_ptr<Strand> self = shared_from_this();
  std::shared_ptr<Task> first;
  {
    MutexLock lock(adopting_);
    if (first_task_ || from != nullptr) task->ForbidShortcut();
    if (first_task_) first = first_task_->lock();
    if (!first_task_) first_task_ = task;
  }
  if (first != nullptr) first->ForbidShortcut();
  if (from == nullptr) {
    // Commands run before the strand's next step, so no wake that follows this can be missed.
    scheduler_.Post(self, [self, task] { self->tasks_.push_back(task); });
    task->RunOn(self);
    scheduler_.Wake(*this, Head());
    return;
  }
  scheduler_.Post(from, [self, task, from] {
    if (std::erase(from->tasks_, task) > 0) {
      self->Adopt(task);
    } else if (!task->finished()) {
      self->Adopt(task, from);  // It is still on its way there from a third strand.
    }
  });
}

const Head* Strand::Peek(Instant now) {
  if (const Head* tied = ChooseTied(now)) return tied;
  const Head* head = ChooseTask(now);
  // While one pass looked at the queues, an earlier event may have reached one already seen. Any
  // that was published before the chosen event is visible to the next pass.
  for (bool settled = tasks_.size() == 1; head != nullptr && !settled;) {
    const Task* before = chosen_;
    const Instant arrival = head->arrival;
    head = ChooseTask(now);
    settled = head != nullptr && chosen_ == before && head->arrival == arrival;
  }
  if (head != nullptr) chosen_arrival_ = head->arrival;
  if (head == nullptr && tasks_.size() == 1) tasks_.front()->OpenShortcut();
  return head;
}

// Nothing can come before an arrival that is being served. So one pass finds the rest of its tasks,
// where a pass for each would cost the square of their number.
const Head* Strand::ChooseTied(Instant now) {
  for (; next_tied_ < tasks_.size(); ++next_tied_) {
    Task& task = *tasks_[next_tied_];
    if (!task.Peek(now, /*by_arrival=*/true)) continue;
    if (task.stalled() || task.head().arrival > chosen_arrival_) continue;
    chosen_ = &task;
    return &task.head();
  }
  next_tied_ = SIZE_MAX;
  return nullptr;
}

const Head* Strand::ChooseTask(Instant now) {
  const Head* best = nullptr;
  Instant earliest_stalled = kNever;
  bool any_finished = false;
  for (const std::shared_ptr<Task>& task : tasks_) {
    const bool has_item = task->Peek(now, /*by_arrival=*/tasks_.size() > 1);
    any_finished |= task->finished();
    if (!has_item) continue;
    if (task->stalled()) {
      earliest_stalled = std::min(earliest_stalled, task->head().arrival);
    } else if (best == nullptr || task->head().arrival < best->arrival) {
      best = &task->head();
      chosen_ = task.get();
    }
  }
  if (any_finished) std::erase_if(tasks_, [](const auto& task) { return task->finished(); });
  // Nothing overtakes a stalled task, except results already made, which may be what stalls it.
  if (best != nullptr && best->arrival > std::max(earliest_stalled, latest_served_)) return nullptr;
  return best;
}

Instant Strand::Step(Instant now) {
  constexpr size_t kLargeStrand = 64;
  if (tasks_.size() > 1 && next_tied_ == SIZE_MAX) {
    if (tasks_.size() > kLargeStrand) next_tied_ = 0;
    // Keeps the log short for a rule that is switched far more often than it gets events.
    for (const std::shared_ptr<Task>& task : tasks_) task->switches().EnabledAt(chosen_arrival_);
  }
  latest_served_ = std::max(latest_served_, chosen_arrival_);
  // Another task's next event may have arrived before this one's.
  if (tasks_.size() > 1) return chosen_->Step(now, /*may_run=*/false);
  const Instant ended = chosen_->Step(now, /*may_run=*/true);
  // Any event that had arrived may have been in the run, which matters if another task joins.
  latest_served_ = std::max(latest_served_, ended);
  return ended;
}

}  // namespace dquob
