#include "scheduler/ready_queue.h"

namespace dquob {

void ReadyQueue::Offer(uint64_t job, const Head& head, Instant now) {
  const Rank rank = policy_.Rank(head);
  const auto [entry, is_new] = entries_.try_emplace(job, Entry{rank, now});
  if (is_new) {
    by_age_.emplace(now, job);
  } else if (rank < entry->second.rank) {
    by_rank_.erase({entry->second.rank, job});
    entry->second.rank = rank;
  } else {
    return;
  }
  by_rank_.emplace(rank, job);
}

std::optional<uint64_t> ReadyQueue::Take(Instant now) {
  if (empty()) return std::nullopt;
  const auto [since, oldest] = *by_age_.begin();
  const uint64_t job = now - since >= policy_.age_limit ? oldest : by_rank_.begin()->second;
  const Entry entry = entries_.extract(job).mapped();
  by_rank_.erase({entry.rank, job});
  by_age_.erase({entry.since, job});
  return job;
}

}  // namespace dquob
