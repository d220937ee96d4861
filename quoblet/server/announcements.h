#ifndef DQUOB_QUOBLET_SERVER_ANNOUNCEMENTS_H_
#define DQUOB_QUOBLET_SERVER_ANNOUNCEMENTS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "channels/wire/control.h"
#include "quoblet/catalog/directory.h"

namespace dquob {

// What a node's peers have been told of its channels. The work of keeping them told grows with what
// has changed, and not with the number of channels. For the loop's thread only.
class Announcements {
 public:
  // `upcoming` is as in NodeOptions.
  Announcements(const Directory& directory, const TimeSource& clock, uint64_t node_id,
                std::string node_name, std::vector<std::string> upcoming);

  void Note(const Directory::Change& change);
  // Brings the announced catalog up to date, and gives the difference. Null if there is none.
  std::unique_ptr<wire::CatalogT> TakeNews(uint32_t counting_hops);
  // The whole announced catalog, for a peer that has just said hello.
  std::unique_ptr<wire::CatalogT> Whole() const;

 private:
  template <typename Entries>
  void Replace(Entries before, const Catalog& after, wire::CatalogT& news);
  std::unique_ptr<wire::ChannelEntryT> EntryFor(const FeedSpec& spec) const;
  std::vector<Doubt> CollectDoubts();
  void AddConstants(wire::CatalogT& message) const;

  const Directory& directory_;
  const TimeSource& clock_;
  const uint64_t node_id_;
  const std::string node_name_;
  std::vector<std::string> upcoming_;
  Directory::Change unannounced_{.is_total = true};
  bool has_changes_ = true;

  Catalog catalog_;
  std::vector<Doubt> doubts_;
  uint32_t counting_hops_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_ANNOUNCEMENTS_H_
