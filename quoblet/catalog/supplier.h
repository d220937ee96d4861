#ifndef DQUOB_QUOBLET_CATALOG_SUPPLIER_H_
#define DQUOB_QUOBLET_CATALOG_SUPPLIER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "quoblet/catalog/awaited.h"
#include "quoblet/catalog/departures.h"
#include "quoblet/catalog/feed.h"
#include "quoblet/catalog/lookup.h"

namespace dquob {

// The runs that a node offers, by name and family. Several may have one name.
using Catalog =
    std::map<std::pair<std::string, uint64_t>, std::shared_ptr<const FeedSpec>, ByLetters>;

// That some node may be about to offer a run which a catalog lacks.
struct Doubt {
  bool operator==(const Doubt&) const = default;
  bool Concerns(std::string_view name) const {
    return channel.empty() || CompareLetters(channel, name) == 0;
  }

  std::string channel;  // Empty for any.
  std::string why;
  std::vector<uint64_t> path;  // The ids of the nodes that it came through.
};

// How a reader gets the channels of other nodes.
struct CopyOptions {
  bool is_shared = false;  // From the one copy that a relay has for all its readers.
  // The rest is for a copy of the reader's own.
  QueueLimits limits;
  bool narrows = true;  // If not, any demand is for everything.
};

// A source of channels outside this node. For the loop's thread only.
class Supplier {
 public:
  virtual ~Supplier() = default;

  // Whether its catalog is known.
  virtual bool ready() const = 0;
  // Whether waiting is unlikely to make it ready.
  virtual bool refuses() const = 0;
  // Why it is not ready.
  virtual absl::Status Unreachable() const = 0;
  // Changes to its catalog are noticed promptly while the result lives.
  virtual std::shared_ptr<void> Watch() = 0;
  // Calls `done` once its catalog is as fresh as all that it has said so far, or it is lost.
  virtual void Confirm(std::function<void()> done) = 0;

  virtual const Catalog& catalog() const = 0;
  // If it is ready, those of its catalog. If not, it is itself in doubt, unless it has been found
  // absent since `asked`.
  virtual std::vector<Doubt> Doubts(Instant asked) const = 0;
  virtual const Departures& departures() const = 0;
  // It is kept told of these.
  virtual AwaitSet& awaited() = 0;

  // A copy of the run, which asks for nothing until there is a demand.
  virtual absl::StatusOr<std::shared_ptr<Feed>> Copy(const std::shared_ptr<const FeedSpec>& spec,
                                                     const CopyOptions& options) = 0;
  virtual void AppendSharedCopies(std::vector<std::shared_ptr<Feed>>& feeds) const = 0;
};

using Suppliers = std::vector<std::shared_ptr<Supplier>>;

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_SUPPLIER_H_
