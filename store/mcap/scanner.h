#ifndef DQUOB_STORE_MCAP_SCANNER_H_
#define DQUOB_STORE_MCAP_SCANNER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "store/mcap/compression.h"
#include "store/mcap/records.h"
#include "store/mcap/source.h"

namespace dquob::mcap {

// The bytes [begin, end) of a file.
struct Extent {
  uint64_t begin = 0;
  uint64_t end = 0;
};

// One step through a file.
struct Finding {
  enum class Kind : uint8_t {
    kRecord,  // One that bears on channels or their items.
    kChunk,   // The records that follow are those of a new chunk, whose checksum holds.
    kDamage,  // Something is unreadable here, and reading goes on.
    kCut,     // Nothing more can be read, and there may have been more messages.
    kEnd,     // There are no more messages. If it has a `text`, what follows them is faulty.
  };

  Kind kind = Kind::kEnd;
  Op op = Op::kInvalid;
  // A record's body, or else a sentence about the fault. Valid until the next step.
  std::string_view text;
};

// Goes once through the data section of an untrusted file, into its chunks, in constant memory.
class Scanner {
 public:
  // `source` must outlive it.
  Scanner(const Source& source, uint64_t max_chunk_bytes)
      : cursor_(source), max_chunk_bytes_(max_chunk_bytes) {}

  // Reads up to the end of the header. Call it first.
  absl::Status Start();
  // Whether dquob wrote the file, so that its private records are notes.
  bool has_notes() const { return has_notes_; }

  // `skips` are runs of chunks to jump over, and `chunks` the places from which to go on past a
  // record whose head is damaged. Both are in order, and must outlive it.
  void UseIndex(std::span<const Extent> skips, std::span<const uint64_t> chunks) {
    skips_ = skips;
    chunks_ = chunks;
  }
  void LeaveChunksShut() { opens_chunks_ = false; }

  // Must not be called again after kCut or kEnd. An error is one of reading, not of the content.
  absl::StatusOr<Finding> Next();

  // Where the last record outside a chunk, or the chunk itself, starts.
  uint64_t place() const { return place_; }

 private:
  absl::StatusOr<std::optional<Finding>> NextOutside();
  std::optional<Finding> NextInside();
  absl::Status ReadHead();
  bool Bears(Op op) const;
  void JumpOverSkips();
  Finding PassOverDamage();
  Finding OpenChunk(std::string_view body);
  absl::StatusOr<Finding> ReadTail();
  Finding Fault(Finding::Kind kind, std::string text);
  Finding ChunkFault(std::string_view problem);

  struct Head {
    Op op;
    uint64_t length;
  };

  SourceCursor cursor_;
  const uint64_t max_chunk_bytes_;
  Codec codec_;
  std::span<const Extent> skips_;
  std::span<const uint64_t> chunks_;
  bool opens_chunks_ = true;
  bool has_notes_ = false;

  uint64_t place_ = 0;
  std::optional<Head> head_;                  // Of a record whose body is yet to be read.
  std::optional<uint32_t> crc_before_;        // Of all before `place_`.
  Fields chunk_;                              // What is left of the open one.
  std::optional<uint64_t> chunk_number_ = 0;  // The next, unless some were passed over.
  bool reads_next_chunk_ = false;
  bool data_ended_ = false;
  std::string fault_;  // The latest.
};

}  // namespace dquob::mcap

#endif  // DQUOB_STORE_MCAP_SCANNER_H_
