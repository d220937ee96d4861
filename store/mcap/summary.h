#ifndef DQUOB_STORE_MCAP_SUMMARY_H_
#define DQUOB_STORE_MCAP_SUMMARY_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "dquob/recording.h"
#include "store/mcap/catalog.h"
#include "store/mcap/scanner.h"
#include "store/mcap/source.h"

namespace dquob::mcap {

// What a file says of all its messages.
struct Statistics {
  uint64_t messages = 0;
  int64_t first_ns = 0;  // A time of 0 may stand for any before 1970.
  int64_t last_ns = 0;
  std::map<uint16_t, uint64_t> by_channel;  // A writer may leave it empty.
};

struct Summary {
  Catalog catalog;
  // The runs of chunks that lie outside the time range, in order. The index only ever rules chunks
  // out, so messages that it does not cover are still read.
  std::vector<Extent> skips;
  // Where the chunks start, in order; at most the first million.
  std::vector<uint64_t> chunks;
  // With these, the catalog is known to have every channel.
  std::optional<Statistics> statistics;
};

// Of a regular file. Nothing if it has none, or one that is damaged or leaves channels out.
std::optional<Summary> ReadSummary(const Source& source, const RecordingReaderOptions& options);

}  // namespace dquob::mcap

#endif  // DQUOB_STORE_MCAP_SUMMARY_H_
