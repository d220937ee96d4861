#ifndef DQUOB_QUOBLET_CATALOG_DIRECTORY_H_
#define DQUOB_QUOBLET_CATALOG_DIRECTORY_H_

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "quoblet/catalog/feed.h"
#include "quoblet/protocol/request.h"

namespace dquob {

using Catalog = std::map<std::string, std::shared_ptr<const FeedSpec>, std::less<>>;

// Where a channel is to be had: here, or from another node.
struct Supply {
  std::shared_ptr<const FeedSpec> spec;
  std::shared_ptr<Feed> local;
  std::shared_ptr<Upstream> upstream;
};

// Finds channels by name. For the loop's thread only.
class Directory {
 public:
  // `on_end` is called, on any thread, when a channel that was added or is watched has ended.
  explicit Directory(std::function<void()> on_end) : on_end_(std::move(on_end)) {}

  void Watch(const Feed& feed) const { feed.channel()->OnEnd(on_end_); }
  void AddUpstream(std::shared_ptr<Upstream> upstream);
  // Replaces one of the same name.
  void Add(std::shared_ptr<Feed> feed);
  void Remove(const std::string& name);
  void Clear();

  // Looks at `from` and then here; with no `from`, here and then at the node's upstreams. NotFound
  // lists the channels that there are; Unavailable means that a node has not answered.
  absl::StatusOr<Supply> Find(std::string_view name, const Upstreams& from = {}) const;
  // The same, with no explanation.
  std::optional<Supply> FindLoosely(std::string_view name, const Upstreams& from = {}) const;
  // Whether Find would succeed for all that `script` reads.
  bool HasSourcesOf(const Script& script, const Upstreams& from) const;

  // As Upstream::Expect, on each node where Find would look for what `script` reads.
  std::vector<std::shared_ptr<void>> ExpectSourcesOf(const Script& script,
                                                     const Upstreams& from) const;

  // What an upstream now says of the run that `spec` describes; null if none offers it.
  std::shared_ptr<const FeedSpec> FindRun(const FeedSpec& spec) const;
  // By its exact name; null if there is none.
  std::shared_ptr<Feed> Local(std::string_view name) const;
  // What this node offers to others.
  Catalog Offered() const;
  // Its own channels, and its shared copies of its upstreams'.
  std::vector<std::shared_ptr<Feed>> AllFeeds() const;

 private:
  std::optional<Supply> FindExactly(std::string_view name, const Upstreams& from) const;
  std::vector<std::string> Names(const Upstreams& from) const;

  const std::function<void()> on_end_;
  std::map<std::string, std::shared_ptr<Feed>, std::less<>> local_;
  std::map<std::string, std::set<std::string>> spellings_;  // Of `local_`, by name in lower case.
  Upstreams upstreams_;
  std::vector<std::shared_ptr<void>> watches_;
};

// Refuses what cannot name a user's channel or rule.
absl::Status CheckChannelName(std::string_view name);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_DIRECTORY_H_
