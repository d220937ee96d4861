#include "store/mcap/summary.h"

#include <algorithm>
#include <set>

#include "base/status.h"

namespace dquob::mcap {
namespace {

// A file in order of time needs few. Past this, chunks are read that need not be.
constexpr size_t kMaxSkips = size_t{1} << 16;
constexpr size_t kMaxChunkStarts = 1'000'000;

class SummaryReader {
 public:
  SummaryReader(const Source& source, const RecordingReaderOptions& options)
      : source_(source), options_(options) {}

  absl::StatusOr<Summary> Read() && {
    const uint64_t size = source_.size().value_or(0);
    if (size < kFooterBytes + 2 * kMagic.size()) return Unusable();
    const uint64_t footer_at = size - kMagic.size() - kFooterBytes;
    SourceCursor tail(source_, footer_at);
    DQUOB_ASSIGN_OR_RETURN(const std::string_view bytes, tail.Take(size - footer_at));
    Fields footer(bytes);
    if (footer.Get<Op>() != Op::kFooter || !bytes.ends_with(kMagic)) return Unusable();
    footer.Get<uint64_t>();  // Its length.
    start_ = footer.Get<uint64_t>();
    footer.Get<uint64_t>();  // Where the offsets of the summary's groups are.
    const auto crc = footer.Get<uint32_t>();
    if (start_ == 0) return Unusable();

    SourceCursor cursor(source_, start_);
    while (cursor.position() < footer_at) DQUOB_RETURN_IF_ERROR(ReadRecord(cursor));
    if (cursor.position() != footer_at) return Unusable();
    DQUOB_RETURN_IF_ERROR(cursor.Skip(kFooterBytes - sizeof(crc)));
    if ((crc != 0 && crc != cursor.crc()) || !HasEveryChannel()) return Unusable();
    std::ranges::sort(summary_.chunks);
    return std::move(summary_);
  }

 private:
  static absl::Status Unusable() { return absl::DataLossError("the summary cannot be used"); }

  absl::Status ReadRecord(SourceCursor& cursor) {
    DQUOB_ASSIGN_OR_RETURN(const std::string_view bytes, cursor.Take(kRecordHeadBytes));
    Fields head(bytes);
    const auto op = head.Get<Op>();
    const auto length = head.Get<uint64_t>();
    if (op == Op::kInvalid || length > options_.max_chunk_bytes) return Unusable();
    DQUOB_ASSIGN_OR_RETURN(const std::string_view body, cursor.Take(length));
    if (op == Op::kSchema || op == Op::kChannel) return summary_.catalog.Add(op, body);
    Fields fields(body);
    if (op == Op::kChunkIndex) return ReadChunkIndex(fields);
    return op == Op::kStatistics ? ReadStatistics(fields) : absl::OkStatus();
  }

  absl::Status ReadStatistics(Fields& fields) {
    Statistics& statistics = summary_.statistics.emplace();
    statistics.messages = fields.Get<uint64_t>();
    fields.Get<uint16_t>();  // The count of schemas.
    channel_count_ = fields.Get<uint32_t>();
    fields.Raw(3 * sizeof(uint32_t));  // Those of attachments, metadata and chunks.
    statistics.first_ns = TimeOfLog(fields.Get<uint64_t>());
    statistics.last_ns = TimeOfLog(fields.Get<uint64_t>());
    for (Fields counts(fields.String()); !counts.rest().empty();) {
      const auto channel = counts.Get<uint16_t>();
      statistics.by_channel[channel] = counts.Get<uint64_t>();
    }
    return fields.ok() ? absl::OkStatus() : Unusable();
  }

  absl::Status ReadChunkIndex(Fields& fields) {
    const auto first_time = fields.Get<uint64_t>();
    const auto last_time = fields.Get<uint64_t>();
    const auto begin = fields.Get<uint64_t>();
    const auto length = fields.Get<uint64_t>();
    Fields indexes(fields.String());
    const auto index_length = fields.Get<uint64_t>();
    if (!fields.ok() || std::max({begin, length, index_length}) > start_) return Unusable();
    const uint64_t end = begin + length + index_length;
    if (end > start_) return Unusable();
    while (!indexes.rest().empty()) {
      indexed_channels_.insert(indexes.Get<uint16_t>());
      indexes.Get<uint64_t>();
    }

    if (summary_.chunks.size() < kMaxChunkStarts) summary_.chunks.push_back(begin);

    // A time of 0 may stand for any before 1970.
    const bool is_early = options_.since_ns && last_time < LogTime(*options_.since_ns);
    const bool is_late =
        options_.until_ns && first_time > 0 && first_time >= LogTime(*options_.until_ns);
    std::vector<Extent>& skips = summary_.skips;
    if (!is_early && !is_late) return absl::OkStatus();
    if (!skips.empty() && skips.back().end == begin) {
      skips.back().end = end;
    } else if (skips.empty() || (skips.back().end < begin && skips.size() < kMaxSkips)) {
      skips.push_back({begin, end});
    }
    return absl::OkStatus();
  }

  bool HasEveryChannel() const {
    const Catalog& catalog = summary_.catalog;
    return catalog.channel_count() >= std::max<size_t>(channel_count_, 1) &&
           std::ranges::all_of(indexed_channels_,
                               [&](uint16_t id) { return catalog.TopicOf(id).has_value(); });
  }

  const Source& source_;
  const RecordingReaderOptions& options_;
  uint64_t start_ = 0;
  uint32_t channel_count_ = 0;
  std::set<uint16_t> indexed_channels_;
  Summary summary_;
};

}  // namespace

std::optional<Summary> ReadSummary(const Source& source, const RecordingReaderOptions& options) {
  absl::StatusOr<Summary> summary = SummaryReader(source, options).Read();
  if (!summary.ok()) return std::nullopt;
  return *std::move(summary);
}

}  // namespace dquob::mcap
