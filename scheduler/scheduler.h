#ifndef DQUOB_SCHEDULER_SCHEDULER_H_
#define DQUOB_SCHEDULER_SCHEDULER_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "base/block_source.h"
#include "base/sync.h"
#include "scheduler/ready_queue.h"

namespace dquob {

// Work that runs on one thread at a time, an item or a short run of them at a step.
class Job : private ReadyQueue::Ticket {
 public:
  virtual ~Job() = default;

  // What Step would handle next; null if the job cannot run. It must wake itself when it can.
  // The head is valid until the job's next call.
  virtual const Head* Peek(Instant now) = 0;
  // Follows a Peek that gave a head. Returns the time at which it finished.
  virtual Instant Step(Instant now) = 0;
  // Whether the scheduler may let go of it, until it is next posted a command.
  virtual bool idle_for_good() const = 0;

 private:
  friend class Scheduler;
  enum class State : uint8_t { kWaiting, kReady, kRunning };

  // Guarded by the scheduler's lock, as is the ticket. Its id is 0 until the job is added.
  State state_ = State::kWaiting;
  std::optional<Head> woken_by_;  // While it runs.
  std::vector<std::function<void()>> commands_;
};

// Runs jobs on a pool of workers, in the order of a Policy. Thread-safe.
class Scheduler {
 public:
  using Clock = std::function<Instant()>;

  explicit Scheduler(Policy policy, Clock clock = &Now)
      : policy_(policy), clock_(std::move(clock)), ready_(policy) {}
  ~Scheduler() { Stop(); }

  // Before any job. While other processes read `blocks`, jobs build their large results there.
  void BuildIn(std::shared_ptr<BlockSource> blocks) { blocks_ = std::move(blocks); }
  absl::Status StartWorkers(size_t count);
  // Joins the workers and lets go of every job.
  void Stop();

  // Runs `command` on the job's turn, between two of its steps. The first one adds the job.
  void Post(const std::shared_ptr<Job>& job, std::function<void()> command);
  // Says that the job may have work, of which `head` is the most urgent that is new.
  void Wake(Job& job, const Head& head);

  // For a scheduler without workers: runs on the caller's thread, for one turn of one job or until
  // no job can run. The first returns whether there was one.
  bool RunOneTurn();
  void RunUntilIdle();
  // The second of those, if it was started with no workers.
  void RunIfWorkerless() {
    if (is_workerless_ && !is_idle_.load(std::memory_order_acquire)) RunUntilIdle();
  }

  // What the turns that have ended spent on steps.
  Nanos busy();
  size_t job_count();

  // Whether it has workers, and no job is waiting for one.
  bool HasIdleWorkers();

  // Whether a job is waiting for a turn. With workers, that may have changed by the time it
  // returns.
  bool has_ready_jobs() const { return has_ready_jobs_.load(std::memory_order_relaxed); }

  const Policy& policy() const { return policy_; }
  Instant now() const { return clock_(); }
  // Far cheaper than now(), but it may move in steps of some milliseconds, and from another origin.
  Instant rough_now() const;

 private:
  // True if a worker is to be woken for it.
  bool MakeReady(Job& job, const Head& head) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool TakeTurn() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Work();

  const Policy policy_;
  const Clock clock_;
  std::shared_ptr<BlockSource> blocks_;
  std::vector<std::thread> workers_;
  bool is_workerless_ = false;
  bool has_workers_ = false;  // Neither holds before StartWorkers.
  // With no workers: whether nothing has been made ready since RunUntilIdle last ended.
  std::atomic<bool> is_idle_ = false;
  Mutex caller_turn_;

  Mutex mutex_;
  CondVar work_;
  ReadyQueue ready_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<uint64_t, std::shared_ptr<Job>> jobs_ ABSL_GUARDED_BY(mutex_);
  Instant last_turn_ ABSL_GUARDED_BY(mutex_);
  Nanos busy_ ABSL_GUARDED_BY(mutex_){};
  std::atomic<bool> has_ready_jobs_ = false;  // Changed under the lock.
  uint64_t last_id_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t sleepers_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t wakes_under_way_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace dquob

#endif  // DQUOB_SCHEDULER_SCHEDULER_H_
