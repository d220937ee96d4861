#ifndef DQUOB_STORE_MCAP_ITEM_DECODER_H_
#define DQUOB_STORE_MCAP_ITEM_DECODER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dquob/recording.h"
#include "store/mcap/catalog.h"
#include "store/mcap/implied_progress.h"
#include "store/mcap/notes.h"
#include "store/mcap/scanner.h"

namespace dquob::mcap {

// Turns what a Scanner finds into the items of the topics and the time range that are wanted.
// Topics go by their places in the catalog.
class ItemDecoder {
 public:
  // `name` is the file's, for messages. `options` must outlive it.
  ItemDecoder(std::string name, const RecordingReaderOptions& options, bool has_notes,
              Catalog catalog);

  const Catalog& catalog() const { return catalog_; }
  // Whether a topic that is wanted has yet to end.
  bool ReadsAny() const;

  // A first pass, which learns the channels, and the disorder of a file with no notes.
  void Survey(const Finding& finding);
  void EndSurvey();
  // The first fault that either pass met, if any.
  const std::string& first_fault() const { return first_fault_; }

  // Topics that appear after this are not read, which is reported.
  void Freeze() { frozen_ = true; }

  // After kCut or kEnd, every wanted topic has its End.
  void Decode(const Finding& finding, uint64_t place);
  std::deque<RecordedItem>& items() { return items_; }
  bool damaged() const { return faults_ > 0; }

 private:
  struct Stream {
    bool open = false;  // It is wanted, and has not ended.
    Envelope last;
    uint64_t last_chunk = 0;  // The one that holds `last`.
    uint64_t events = 0;
    int64_t progress_ns = Progress::kNone;
    // Gaps that came before the time range, and count if the next event does not.
    std::optional<Gap> held;
  };

  absl::Status Declare(const Finding& finding);
  void AddStreams();
  bool InRange(int64_t time_ns) const;
  bool PastRange(int64_t time_ns) const;
  absl::Status DecodeRecord(const Finding& finding);
  absl::Status DecodeMessage(std::string_view body);
  absl::Status DecodeMark(const Finding& finding);
  void TellImpliedProgress();
  void Release(size_t topic);
  void Finish(size_t topic, const absl::Status& status);
  void WarnIfRangeWasEmpty() const;
  void Report(std::string_view fault);
  void LoseOnAll(Gap::Reason reason, std::string_view fault);

  const std::string name_;
  const RecordingReaderOptions& options_;
  const bool has_notes_;
  Catalog catalog_;
  ImpliedProgress implied_;
  std::vector<Stream> streams_;
  bool frozen_ = false;

  uint64_t chunk_ = 0;
  uint64_t place_ = 0;
  std::optional<uint64_t> faulty_place_;
  std::string note_;  // For the next message.
  std::deque<RecordedItem> items_;
  uint64_t faults_ = 0;
  std::string first_fault_;
};

}  // namespace dquob::mcap

#endif  // DQUOB_STORE_MCAP_ITEM_DECODER_H_
