#ifndef DQUOB_QUOBLET_CATALOG_MERGED_FEED_H_
#define DQUOB_QUOBLET_CATALOG_MERGED_FEED_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "quoblet/catalog/confluence.h"
#include "quoblet/catalog/feed.h"
#include "quoblet/catalog/stream_batch.h"
#include "quoblet/catalog/supply.h"

namespace dquob {

class RepeatFilter;

// The one channel that several nodes' runs of a name make. Its own Channel carries nothing: each of
// its taps stands for a tap on every member, and gets their items through a Confluence. So whatever
// a member does for a reader, such as narrowing its request or giving it a kept start, it still
// does. For the loop's thread only.
class MergedFeed final : public Feed {
 public:
  MergedFeed(Env& env, std::shared_ptr<const FeedSpec> spec, const CopyOptions& copies);

  // Adds a run for the readers that it has and those to come. `wait` is for the former.
  absl::Status Add(const Offering& run, const Wait& wait, StreamBatch& batch);
  // Whether it has that run's family, and has not lost it to an offer that has since been renewed.
  bool Has(const Offering& run) const;

  std::vector<std::shared_ptr<Feed>> members() override;

  void WantProgress() override;
  std::shared_ptr<void> Demand(const Need& need, const Wait* wait, StreamBatch& batch) override;
  bool MayOwe(Instant /*since*/) const override { return true; }
  void Rewire(Channel::Taps remove, Channel::Taps add) override;
  void SetMode(const std::shared_ptr<Tap>& tap, TapMode mode) override;
  TapStats StatsOf(const Tap& tap) const override;
  Instant IdleAt(Instant now) const override;
  std::optional<std::vector<const Feed*>> Inputs() const override;
  std::optional<absl::Status> end() const override;

 private:
  struct Member {
    std::shared_ptr<const FeedSpec> offered;
    std::shared_ptr<Feed> feed;
  };
  struct Reader {
    std::shared_ptr<Confluence> confluence;
    std::shared_ptr<Predicate> predicate;
    TapMode mode;
    std::shared_ptr<RepeatFilter> repeats;
    std::map<uint64_t, std::shared_ptr<Tap>> taps;  // By member.
    TapStats of_departed;
  };
  // A reader that has left. Its members' taps count on until the change reaches them.
  struct Former {
    std::weak_ptr<Tap> tap;
    Reader reader;
  };
  struct Demanded {
    Need need;
    std::map<uint64_t, std::shared_ptr<void>> handles;  // By member.
  };

  absl::StatusOr<std::shared_ptr<Feed>> Open(const Offering& run) const;
  // `replaced` is the reader whose place it takes, or null.
  Reader NewReader(const std::shared_ptr<Tap>& tap, const Reader* replaced);
  std::shared_ptr<Tap> NewTap(Reader& reader, uint64_t member, const TapStart& start);
  void ForgetEnded();
  const Reader* Find(const Tap& tap) const;

  Env& env_;
  const CopyOptions copies_;
  std::map<uint64_t, Member> members_;
  uint64_t last_member_ = 0;
  std::map<uint64_t, Reader> readers_;  // In the order in which they came.
  std::map<const Tap*, uint64_t> reader_of_;
  std::map<const Tap*, Former> former_;  // While anybody still has the tap.
  uint64_t last_reader_ = 0;
  std::vector<std::weak_ptr<Demanded>> demands_;
  bool wants_progress_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_MERGED_FEED_H_
