#ifndef DQUOB_QUOBLET_CATALOG_DEPARTURES_H_
#define DQUOB_QUOBLET_CATALOG_DEPARTURES_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "channels/start_log.h"
#include "quoblet/catalog/feed.h"

namespace dquob {

// The latest runs that have come and gone, so that a reader who waited all through one is told.
class Departures {
 public:
  // `summary.latest_start` may be later than the truth, which only makes a Gap likelier.
  void Add(const FeedSpec& spec, const StartLog::Summary& summary);
  // The run is on offer again.
  void Remove(uint64_t run);

  // Adds to `gap` what a reader has missed of the runs named `name`, other than those that it is
  // about to read. It was told of the runs before the last one that it had when it began on that.
  // `told_anywhere` is the latest ToldUntil of all the places where the reader looks.
  void AddMissed(std::string_view name, const Wait& wait, std::span<const uint64_t> reading,
                 Instant told_anywhere, std::optional<Gap>& gap) const;
  // The start of the newest run here that the reader has had.
  Instant ToldUntil(const Wait& wait) const;

 private:
  struct Departure {
    std::string name;
    uint64_t run = 0;
    StartLog::Summary summary;
  };

  void ForgetOldest();

  std::deque<Departure> departures_;
  Instant latest_start_ = Instant::min();
  // The latest start of the runs that no longer fit, by a hash of their name.
  std::map<uint16_t, Instant> forgotten_starts_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_DEPARTURES_H_
