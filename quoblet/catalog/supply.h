#ifndef DQUOB_QUOBLET_CATALOG_SUPPLY_H_
#define DQUOB_QUOBLET_CATALOG_SUPPLY_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "quoblet/catalog/feed.h"
#include "quoblet/catalog/supplier.h"

namespace dquob {

// Where one run of a channel is to be had: here, or from a supplier.
struct Offering {
  bool has_ended() const {
    return local != nullptr ? local->end().has_value() : spec->end.has_value();
  }
  Instant closed_at() const { return local != nullptr ? local->closed_at() : spec->closed_at; }

  std::shared_ptr<const FeedSpec> spec;
  std::shared_ptr<Feed> local;
  std::shared_ptr<Supplier> supplier;
};

// What a reader that has waited asks of one channel.
struct Claim {
  std::vector<uint64_t> runs;  // If any are given, it reads just those.
  Wait wait;
  // Feeds on this node that it reads in place of those on offer with the same runs.
  std::vector<std::shared_ptr<Feed>> held;
};

using Claims = std::map<std::string, Claim>;  // By the query's spelling of the name.

// All the runs that a reader takes for one channel.
struct Supply {
  bool is_local() const;
  // Null unless one supplier has them all.
  std::shared_ptr<Supplier> sole_supplier() const;

  std::shared_ptr<const FeedSpec> spec;  // Of the channel that they make together.
  std::vector<Offering> runs;
  bool may_grow = false;  // Whether more runs are likely enough to join them to prepare for that.
  Wait wait;
  std::optional<Gap> missed;  // Runs that came and went while the reader waited.
};

using Sources = std::map<std::string, Supply>;  // By the channels' own spelling.

// Null unless one supplier has every run of every source.
std::shared_ptr<Supplier> SoleSupplier(const Sources& sources);

// Refuses runs whose types do not agree, and names their nodes.
absl::StatusOr<std::shared_ptr<const FeedSpec>> CommonSpec(const std::vector<Offering>& runs);
absl::Status CheckJoins(const FeedSpec& run, const FeedSpec& channel);

// The feed from which a reader takes `supply`.
absl::StatusOr<std::shared_ptr<Feed>> OpenSupply(const Supply& supply, const CopyOptions& copies,
                                                 bool for_rule, Env& env);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_SUPPLY_H_
