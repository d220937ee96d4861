#include "store/mcap/scanner.h"

#include <algorithm>
#include <utility>

#include "base/option_names.h"
#include "base/status.h"
#include "store/mcap/notes.h"

namespace dquob::mcap {
namespace {

constexpr uint64_t kMaxVersionBytes = 4096;

std::string PastChunkLimit(uint64_t limit) {
  return Cat("is over the limit of ", limit, " bytes; raise max_chunk_bytes, or ",
             LimitName("event_bytes"));
}

}  // namespace

absl::Status Scanner::Start() {
  const absl::StatusOr<std::string_view> magic = cursor_.Take(kMagic.size());
  if (absl::IsOutOfRange(magic.status())) {
    return Invalid("this is not an MCAP recording, or was cut short before it began");
  }
  DQUOB_RETURN_IF_ERROR(magic.status());
  if (*magic != kMagic) {
    if (!magic->starts_with(kMagic.substr(0, 5))) return Invalid("this is not an MCAP recording");
    return Invalid("this is not version 0 of MCAP, or was copied as if it were text");
  }
  absl::Status status = [&]() -> absl::Status {
    DQUOB_RETURN_IF_ERROR(ReadHead());
    if (head_->op != Op::kHeader) return Invalid("this MCAP recording has no header");
    DQUOB_RETURN_IF_ERROR(cursor_.Skip(head_->length));
    DQUOB_RETURN_IF_ERROR(ReadHead());
    if (head_->op != Op::kVersion || head_->length > kMaxVersionBytes) return absl::OkStatus();
    DQUOB_ASSIGN_OR_RETURN(const std::string_view body, cursor_.Take(head_->length));
    head_.reset();
    const std::optional<uint32_t> version = ReadVersion(body);
    has_notes_ = version.has_value();
    if (version <= kNotesVersion) return absl::OkStatus();
    return absl::UnimplementedError(Cat("a later dquob wrote this, in version ", *version,
                                        " of its format; this one reads up to ", kNotesVersion));
  }();
  if (!absl::IsOutOfRange(status)) return status;
  head_ = Head{Op::kInvalid, 0};  // So that Next reports the cut.
  return absl::OkStatus();
}

absl::StatusOr<Finding> Scanner::Next() {
  while (true) {
    if (!chunk_.rest().empty()) {
      if (const std::optional<Finding> finding = NextInside()) return *finding;
      continue;
    }
    absl::StatusOr<std::optional<Finding>> finding = NextOutside();
    if (finding.ok() && !finding->has_value()) continue;
    if (finding.ok()) return **finding;
    if (!absl::IsOutOfRange(finding.status())) return std::move(finding).status();
    if (data_ended_) {
      return Fault(Finding::Kind::kEnd, "the recording is cut short in its index, after its data");
    }
    if (!chunks_.empty()) return PassOverDamage();  // With an index, it was not cut short.
    return Fault(Finding::Kind::kCut,
                 Cat("the recording is cut short; it is whole up to byte ", place_));
  }
}

Finding Scanner::PassOverDamage() {
  const std::string fault = Cat("the record at byte ", place_, " is damaged");
  const auto next = std::ranges::upper_bound(chunks_, place_);
  if (next == chunks_.end()) return Fault(Finding::Kind::kCut, fault);
  cursor_.JumpTo(*next);
  head_.reset();
  chunk_number_.reset();
  reads_next_chunk_ = true;  // The note that asks for this would have come just before it.
  return Fault(Finding::Kind::kDamage, Cat(fault, "; reading goes on from byte ", *next));
}

absl::Status Scanner::ReadHead() {
  place_ = cursor_.position();
  crc_before_ = cursor_.crc();
  DQUOB_ASSIGN_OR_RETURN(const std::string_view bytes, cursor_.Take(kRecordHeadBytes));
  Fields fields(bytes);
  head_ = Head{fields.Get<Op>(), fields.Get<uint64_t>()};
  return absl::OkStatus();
}

bool Scanner::Bears(Op op) const {
  if (op == Op::kSchema || op == Op::kChannel || op == Op::kMessage) return true;
  return has_notes_ && op >= Op::kEnvelope && op <= Op::kEnd;
}

void Scanner::JumpOverSkips() {
  while (!skips_.empty() && skips_.front().end <= cursor_.position()) skips_ = skips_.subspan(1);
  if (reads_next_chunk_ || skips_.empty() || skips_.front().begin > cursor_.position()) return;
  cursor_.JumpTo(skips_.front().end);
  chunk_number_.reset();
}

absl::StatusOr<std::optional<Finding>> Scanner::NextOutside() {
  if (data_ended_) return ReadTail();
  if (!head_) {
    JumpOverSkips();
    DQUOB_RETURN_IF_ERROR(ReadHead());
  }
  const auto [op, length] = *head_;
  // Zeros are what a file system leaves of blocks that it had no time to write.
  if (op == Op::kInvalid) return absl::OutOfRangeError("no record");
  if (op == Op::kFooter) {
    // The format allows for a file with no DataEnd, and dquob never writes one.
    if (has_notes_ || length != kFooterBytes - kRecordHeadBytes) {
      return absl::OutOfRangeError("no footer");
    }
    return ReadTail();
  }
  head_.reset();
  reads_next_chunk_ = has_notes_ && op == Op::kReadAlways;

  const bool is_wanted = Bears(op) || op == Op::kDataEnd || (op == Op::kChunk && opens_chunks_);
  if (!is_wanted || length > max_chunk_bytes_) {
    DQUOB_RETURN_IF_ERROR(cursor_.Skip(length));
    if (!is_wanted) return std::nullopt;
    chunk_number_.reset();
    return Fault(Finding::Kind::kDamage,
                 Cat("the record at byte ", place_, " ", PastChunkLimit(max_chunk_bytes_)));
  }
  DQUOB_ASSIGN_OR_RETURN(const std::string_view body, cursor_.Take(length));
  if (op == Op::kChunk) return OpenChunk(body);
  if (op != Op::kDataEnd) return Finding{Finding::Kind::kRecord, op, body};

  data_ended_ = true;
  const auto crc = Fields(body).Get<uint32_t>();
  const bool was_reported = !fault_.empty();
  if (crc == 0 || !crc_before_ || crc == *crc_before_ || was_reported) return std::nullopt;
  return Fault(Finding::Kind::kDamage, "the recording's data as a whole fails its checksum");
}

Finding Scanner::OpenChunk(std::string_view body) {
  Fields fields(body);
  fields.Raw(2 * sizeof(uint64_t));  // Its first and last times.
  const auto size = fields.Get<uint64_t>();
  const auto crc = fields.Get<uint32_t>();
  const std::string_view compression = fields.String();
  const std::string_view packed = fields.Raw(fields.Get<uint64_t>());
  if (!fields.ok()) return ChunkFault("is malformed");
  if (size > max_chunk_bytes_) return ChunkFault(PastChunkLimit(max_chunk_bytes_));
  const absl::StatusOr<std::string_view> records = codec_.Unpack(compression, packed, size);
  if (!records.ok()) return ChunkFault(ToStd(records.status().message()));
  if (crc != 0 && crc != Crc(*records)) return ChunkFault("fails its checksum");
  chunk_ = Fields(*records);
  return {Finding::Kind::kChunk};
}

std::optional<Finding> Scanner::NextInside() {
  const auto op = chunk_.Get<Op>();
  const std::string_view body = chunk_.Raw(chunk_.Get<uint64_t>());
  if (!chunk_.ok() || op == Op::kInvalid) {
    chunk_ = Fields();
    return ChunkFault("holds a malformed record");
  }
  if (Bears(op)) return Finding{Finding::Kind::kRecord, op, body};
  if (!has_notes_ || op != Op::kChunkNumber) return std::nullopt;
  // The checksum of the whole would show this too, but only after the topics had ended well.
  const auto number = Fields(body).Get<uint64_t>();
  if (std::exchange(chunk_number_, number + 1).value_or(number) == number) return std::nullopt;
  return Fault(Finding::Kind::kDamage, Cat("a chunk is missing before byte ", place_));
}

absl::StatusOr<Finding> Scanner::ReadTail() {
  data_ended_ = true;
  for (Op op = Op::kInvalid; op != Op::kFooter; head_.reset()) {
    if (!head_) DQUOB_RETURN_IF_ERROR(ReadHead());
    op = head_->op;
    if (op == Op::kInvalid) return absl::OutOfRangeError("no record");
    DQUOB_RETURN_IF_ERROR(cursor_.Skip(head_->length));
  }
  DQUOB_ASSIGN_OR_RETURN(const std::string_view magic, cursor_.Take(kMagic.size()));
  if (magic != kMagic) return absl::OutOfRangeError("no magic");
  const absl::Status more = cursor_.Take(1).status();
  if (absl::IsOutOfRange(more)) return Finding{Finding::Kind::kEnd};
  DQUOB_RETURN_IF_ERROR(more);
  return Fault(Finding::Kind::kEnd, Cat("what follows the recording's end, at byte ",
                                        cursor_.position() - 1, ", was not read"));
}

Finding Scanner::Fault(Finding::Kind kind, std::string text) {
  fault_ = std::move(text);
  return {.kind = kind, .text = fault_};
}

Finding Scanner::ChunkFault(std::string_view problem) {
  chunk_number_.reset();
  return Fault(Finding::Kind::kDamage, Cat("the chunk at byte ", place_, " ", problem));
}

}  // namespace dquob::mcap
