#ifndef DQUOB_CHANNELS_MCAP_SUMMARY_H_
#define DQUOB_CHANNELS_MCAP_SUMMARY_H_

#include <optional>
#include <vector>

#include "channels/mcap/catalog.h"
#include "channels/mcap/scanner.h"
#include "channels/mcap/source.h"
#include "dquob/recording.h"

namespace dquob::mcap {

struct Summary {
  Catalog catalog;
  // The runs of chunks that lie outside the time range, in order. The index only ever rules chunks
  // out, so messages that it does not cover are still read.
  std::vector<Extent> skips;
};

// Of a regular file. Nothing if it has none, or one that is damaged or leaves channels out.
std::optional<Summary> ReadSummary(const Source& source, const RecordingReaderOptions& options);

}  // namespace dquob::mcap

#endif  // DQUOB_CHANNELS_MCAP_SUMMARY_H_
