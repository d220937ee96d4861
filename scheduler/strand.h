#ifndef DQUOB_SCHEDULER_STRAND_H_
#define DQUOB_SCHEDULER_STRAND_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "scheduler/scheduler.h"
#include "scheduler/task.h"

namespace dquob {

// The job that runs a task. Rules that switch one another share one, with the rules that feed them,
// and take their events in order of arrival: a switch then falls between the same two events
// however the threads are timed. Every other rule has a strand to itself.
class Strand final : public Job, public std::enable_shared_from_this<Strand> {
 public:
  explicit Strand(Scheduler& scheduler) : scheduler_(scheduler) {}

  // For any thread. Adopts a new task, or one that `from` gives up between two events.
  void Adopt(const std::shared_ptr<Task>& task, const std::shared_ptr<Strand>& from = nullptr);

  const Head* Peek(Instant now) override;
  Instant Step(Instant now) override;
  bool idle_for_good() const override { return tasks_.empty(); }

 private:
  const Head* ChooseTask(Instant now);
  const Head* ChooseTied(Instant now);

  Scheduler& scheduler_;
  Mutex adopting_;
  std::optional<std::weak_ptr<Task>> first_task_ ABSL_GUARDED_BY(adopting_);

  std::vector<std::shared_ptr<Task>> tasks_;
  // In a large strand, where the search goes on for tasks with the item that was served last.
  size_t next_tied_ = SIZE_MAX;
  Task* chosen_ = nullptr;
  Instant chosen_arrival_;
  Instant latest_served_ = Instant::min();
};

}  // namespace dquob

#endif  // DQUOB_SCHEDULER_STRAND_H_
