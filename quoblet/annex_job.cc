#include "quoblet/annex_job.h"

#include <optional>

#include "channels/annex.h"
#include "channels/if_alive.h"
#include "scheduler/scheduler.h"

namespace dquob {
namespace {

class AnnexJob final : public Job {
 public:
  AnnexJob() = default;
  AnnexJob(const AnnexJob&) = delete;
  AnnexJob& operator=(const AnnexJob&) = delete;
  ~AnnexJob() override { annex->Drain(); }

  const Head* Peek(Instant /*now*/) override {
    const std::optional<Instant> arrival = annex->Peek();
    if (!arrival) return nullptr;
    // It is work that Publish would have done, ahead of any rule's.
    head_ = {Progress::kNone, *arrival};
    return &head_;
  }

  Instant Step(Instant /*now*/) override {
    annex->ServeOne();
    return annex->now();
  }

  bool idle_for_good() const override { return annex->closed(); }

  std::shared_ptr<Annex> annex;

 private:
  Head head_;
};

}  // namespace

std::shared_ptr<Annex> StartAnnex(Scheduler& scheduler, size_t backlog_bytes) {
  const auto job = std::make_shared<AnnexJob>();
  const auto wake = [&scheduler](AnnexJob& alive) {
    scheduler.Wake(alive, {Progress::kNone, scheduler.now()});
  };
  job->annex = std::make_shared<Annex>(backlog_bytes, IfAlive(std::weak_ptr(job), wake));
  scheduler.Post(job, [] {});
  return job->annex;
}

}  // namespace dquob
