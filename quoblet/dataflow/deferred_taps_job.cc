#include "quoblet/dataflow/deferred_taps_job.h"

#include <optional>
#include <utility>

#include "base/if_alive.h"
#include "channels/deferred/deferred_taps.h"
#include "scheduler/scheduler.h"

namespace dquob {
namespace {

class DeferredTapsJob final : public Job {
 public:
  DeferredTapsJob() = default;
  DeferredTapsJob(const DeferredTapsJob&) = delete;
  DeferredTapsJob& operator=(const DeferredTapsJob&) = delete;
  ~DeferredTapsJob() override { deferred_taps->Drain(); }

  const Head* Peek(Instant /*now*/) override {
    const std::optional<Instant> arrival = deferred_taps->Peek();
    if (!arrival) return nullptr;
    // It is work that Publish would have done, ahead of any rule's.
    head_ = {Progress::kNone, *arrival};
    return &head_;
  }

  Instant Step(Instant /*now*/) override {
    deferred_taps->ServeOne();
    return deferred_taps->now();
  }

  bool idle_for_good() const override { return deferred_taps->closed(); }

  std::shared_ptr<DeferredTaps> deferred_taps;

 private:
  Head head_;
};

}  // namespace

std::shared_ptr<DeferredTaps> StartDeferredTaps(Scheduler& scheduler, size_t backlog_bytes,
                                                std::shared_ptr<QueueMemory> memory) {
  const auto job = std::make_shared<DeferredTapsJob>();
  const auto wake = [&scheduler](DeferredTapsJob& alive) {
    scheduler.Wake(alive, {Progress::kNone, scheduler.now()});
  };
  job->deferred_taps = std::make_shared<DeferredTaps>(
      backlog_bytes, IfAlive(std::weak_ptr(job), wake), &Now, std::move(memory));
  scheduler.Post(job, [] {});
  return job->deferred_taps;
}

}  // namespace dquob
