#ifndef DQUOB_QUOBLET_CATALOG_HELD_RUN_H_
#define DQUOB_QUOBLET_CATALOG_HELD_RUN_H_

#include <memory>

#include "quoblet/catalog/confluence.h"
#include "quoblet/catalog/feed.h"
#include "quoblet/catalog/supply.h"

namespace dquob {

// All that a reader is owed of a run that has ended while the reader lacks another channel. It is
// kept on the reader's node, so that the producer can go. For the loop's thread only.
class HeldRun final : public Feed {
 public:
  // `on_change` is called, from a later turn, when it has all or has failed.
  static absl::StatusOr<std::shared_ptr<HeldRun>> Take(Env& env, const Offering& run,
                                                       const Wait& wait, size_t queue_bytes,
                                                       std::shared_ptr<QueueMemory> memory,
                                                       std::function<void()> on_change);

  HeldRun(Env& env, std::shared_ptr<const FeedSpec> spec);
  ~HeldRun() override;

  // Whether it has ended with nothing that the reader should have: the reader came after the run's
  // start, or the run had gone.
  bool IsWorthless() const;

  bool MayOwe(Instant /*since*/) const override { return true; }
  void Rewire(Channel::Taps remove, Channel::Taps add) override;

 private:
  const std::shared_ptr<Confluence> confluence_;
  std::shared_ptr<Feed> source_;
  std::shared_ptr<Tap> tap_;
  std::shared_ptr<void> demand_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_HELD_RUN_H_
