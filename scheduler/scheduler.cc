#include "scheduler/scheduler.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "base/status.h"
#include "base/thread.h"

namespace dquob {
namespace {

// Marks a scheduler as running on this thread. A job may call another node, so these nest.
class CallersTurn {
 public:
  explicit CallersTurn(const Scheduler* scheduler)
      : scheduler_(scheduler), outer_(std::exchange(innermost_, this)) {}
  CallersTurn(const CallersTurn&) = delete;
  CallersTurn& operator=(const CallersTurn&) = delete;
  ~CallersTurn() { innermost_ = outer_; }

  bool is_nested() const {
    const CallersTurn* turn = outer_;
    while (turn != nullptr && turn->scheduler_ != scheduler_) turn = turn->outer_;
    return turn != nullptr;
  }

 private:
  static inline thread_local const CallersTurn* innermost_ = nullptr;

  const Scheduler* scheduler_;
  const CallersTurn* outer_;
};

}  // namespace

absl::Status Scheduler::StartWorkers(size_t count) {
  is_workerless_ = count == 0;
  has_workers_ = count > 0;
  while (workers_.size() < count) {
    DQUOB_ASSIGN_OR_RETURN(std::thread worker, StartThread("dquob-worker", [this] { Work(); }));
    workers_.push_back(std::move(worker));
  }
  return absl::OkStatus();
}

void Scheduler::Stop() {
  {
    MutexLock lock(mutex_);
    stopped_ = true;
  }
  work_.NotifyAll();
  for (std::thread& worker : std::exchange(workers_, {})) worker.join();
  MutexLock turn(caller_turn_);
  // Destroyed outside the lock, since a destructor may wake a job.
  absl::flat_hash_map<uint64_t, std::shared_ptr<Job>> jobs;
  std::vector<std::vector<std::function<void()>>> commands;
  MutexLock lock(mutex_);
  jobs.swap(jobs_);
  for (const auto& [id, job] : jobs) commands.push_back(std::exchange(job->commands_, {}));
}

void Scheduler::Post(const std::shared_ptr<Job>& job, std::function<void()> command) {
  MutexLock lock(mutex_);
  if (stopped_) return;
  if (job->id == 0) {
    job->id = ++last_id_;
    jobs_.emplace(job->id, job);
  }
  job->commands_.push_back(std::move(command));
  if (MakeReady(*job, Head())) work_.NotifyOne();
}

void Scheduler::Wake(Job& job, const Head& head) {
  {
    MutexLock lock(mutex_);
    if (job.id == 0 || stopped_ || !MakeReady(job, head)) return;
  }
  work_.NotifyOne();
}

bool Scheduler::MakeReady(Job& job, const Head& head) {
  if (is_workerless_) is_idle_.store(false, std::memory_order_relaxed);
  if (job.state_ == Job::State::kRunning) {
    if (!job.woken_by_ || policy_.Rank(head) < policy_.Rank(*job.woken_by_)) job.woken_by_ = head;
    return false;
  }
  const bool was_waiting = std::exchange(job.state_, Job::State::kReady) == Job::State::kWaiting;
  // The later of the two is close enough to now for an age limit, and costs no clock read.
  ready_.Offer(job, head, std::max(head.arrival, last_turn_));
  has_ready_jobs_.store(true, std::memory_order_relaxed);
  if (!was_waiting || wakes_under_way_ >= sleepers_) return false;
  ++wakes_under_way_;
  return true;
}

bool Scheduler::TakeTurn() {
  if (stopped_ || ready_.empty()) return false;
  Instant now = clock_();
  last_turn_ = now;
  // Only this turn, or Stop after it, can let go of the job.
  Job* job = static_cast<Job*>(ready_.Take(now));
  has_ready_jobs_.store(!ready_.empty(), std::memory_order_relaxed);
  job->state_ = Job::State::kRunning;
  std::vector<std::function<void()>> commands = std::exchange(job->commands_, {});
  mutex_.Unlock();

  const BlockSource::Scope scope(blocks_ != nullptr && blocks_->is_shared() ? blocks_.get()
                                                                            : nullptr);
  // A turn that was won by a command says nothing of how urgent the job's events are.
  const bool steps = commands.empty();
  const Instant began = now;
  const Instant turn_ends = began + policy_.turn;
  for (const std::function<void()>& command : std::exchange(commands, {})) command();
  const Head* head = job->Peek(now);
  for (bool more = steps; head != nullptr && more; more = now < turn_ends) {
    now = job->Step(now);
    head = job->Peek(now);
  }
  const bool idle_for_good = head == nullptr && job->idle_for_good();

  mutex_.Lock();
  busy_ += now - began;
  const std::optional<Head> woken_by = std::exchange(job->woken_by_, std::nullopt);
  job->state_ = head != nullptr || woken_by ? Job::State::kReady : Job::State::kWaiting;
  if (job->state_ == Job::State::kReady) {
    if (head != nullptr) ready_.Offer(*job, *head, now);
    if (woken_by) ready_.Offer(*job, *woken_by, now);
    has_ready_jobs_.store(true, std::memory_order_relaxed);
  } else if (idle_for_good) {
    std::shared_ptr<Job> last = std::move(jobs_.extract(std::exchange(job->id, 0)).mapped());
    mutex_.Unlock();
    last.reset();
    mutex_.Lock();
  }
  return true;
}

void Scheduler::Work() {
  MutexLock lock(mutex_);
  while (!stopped_) {
    if (TakeTurn()) continue;
    ++sleepers_;
    work_.Wait(mutex_);
    --sleepers_;
    if (wakes_under_way_ > 0) --wakes_under_way_;
  }
}

bool Scheduler::HasIdleWorkers() {
  MutexLock lock(mutex_);
  return has_workers_ && ready_.empty();
}

Instant Scheduler::rough_now() const {
  if (!has_workers_) return clock_();
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return Instant(std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec));
}

Nanos Scheduler::busy() {
  MutexLock lock(mutex_);
  return busy_;
}

size_t Scheduler::job_count() {
  MutexLock lock(mutex_);
  return jobs_.size();
}

bool Scheduler::RunOneTurn() {
  const CallersTurn mark(this);
  if (mark.is_nested()) return false;
  MutexLock turn(caller_turn_);
  MutexLock lock(mutex_);
  return TakeTurn();
}

void Scheduler::RunUntilIdle() {
  const CallersTurn mark(this);
  // User code has published, or dropped a publisher. The work waits for its job's step to end.
  if (mark.is_nested()) return;
  MutexLock turn(caller_turn_);
  MutexLock lock(mutex_);
  while (TakeTurn()) {
  }
  is_idle_.store(true, std::memory_order_release);
}

}  // namespace dquob
