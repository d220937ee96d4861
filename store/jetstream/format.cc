#include "store/jetstream/format.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "flatbuffers/flatbuffers.h"
#include "schemas/annex_mark.h"
#include "schemas/limit_table.h"
#include "schemas/trusted_record.h"
#include "store/jetstream/stored_generated.h"

namespace dquob::jetstream {
namespace {

// Small enough to spread over a group, and large enough that a round trip costs each event little.
constexpr size_t kBatchBytes = size_t{256} << 10;
constexpr size_t kBatchItems = 1024;
constexpr size_t kMaxTextBytes = 512;  // Of a gap's detail or an End's message.
constexpr size_t kProducerBytes = 96;
constexpr size_t kGapBytes = 64;

constexpr char kChannelMark[] = "DQJC";
constexpr char kPlaceMark[] = "DQJP";
constexpr char kBatchMark[] = "DQJB";

std::string TextOf(const flatbuffers::String* text) { return text != nullptr ? text->str() : ""; }

Bytes BytesOf(const flatbuffers::Vector<uint8_t>* bytes) {
  return bytes != nullptr ? Bytes(bytes->data(), bytes->size()) : Bytes();
}

template <typename T>
size_t CountOf(const flatbuffers::Vector<T>* vector) {
  return vector != nullptr ? vector->size() : 0;
}

// The verifier does not check that the structs of a vector are aligned.
template <typename Struct>
Struct StructAt(const flatbuffers::Vector<const Struct*>& vector, size_t index) {
  Struct value;
  std::memcpy(static_cast<void*>(&value), vector.Data() + index * sizeof(Struct), sizeof(Struct));
  return value;
}

// A verified, aligned copy of the size-prefixed table at the start of some bytes.
template <typename Table>
class Opened {
 public:
  absl::Status Open(Bytes bytes, const char* mark, std::string_view what) {
    uint32_t size = 0;
    if (bytes.size() >= sizeof(size)) size = flatbuffers::ReadScalar<uint32_t>(Aligned(bytes, 4));
    if (size >= 2 * sizeof(size) && size <= bytes.size() - sizeof(size)) {
      rest_ = bytes.subspan(size + sizeof(size));
      const uint8_t* start = Aligned(bytes, size + sizeof(size));
      flatbuffers::Verifier verifier(start, size + sizeof(size));
      if (verifier.VerifySizePrefixedBuffer<Table>(mark)) {
        table_ = flatbuffers::GetSizePrefixedRoot<Table>(start);
      }
    }
    if (table_ == nullptr) return absl::DataLossError(Cat(what, " is not in dquob's format"));
    if (table_->format() <= kFormat) return absl::OkStatus();
    return absl::UnimplementedError(Cat(what, " has format ", table_->format(),
                                        ", and this version of dquob reads up to ", kFormat));
  }

  const Table* operator->() const { return table_; }
  const Table& operator*() const { return *table_; }
  Bytes rest() const { return rest_; }

 private:
  const uint8_t* Aligned(Bytes bytes, size_t size) {
    words_.resize(size / sizeof(uint64_t) + 1);
    return static_cast<const uint8_t*>(std::memcpy(words_.data(), bytes.data(), size));
  }

  std::vector<uint64_t> words_;
  const Table* table_ = nullptr;
  Bytes rest_;
};

template <typename Table>
Encoded Finished(flatbuffers::FlatBufferBuilder& builder, flatbuffers::Offset<Table> root,
                 const char* mark, size_t more = 0) {
  builder.FinishSizePrefixed(root, mark);
  Encoded bytes;
  bytes.reserve(builder.GetSize() + more);
  bytes.assign(builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize());
  return bytes;
}

stored::Lane ToStored(const LaneState& state) {
  return {state.run,
          state.events,
          state.gaps,
          state.progress.time_ns,
          state.progress.step,
          state.end.has_value(),
          static_cast<uint8_t>(state.end.value_or(absl::StatusCode::kOk))};
}

LaneState FromStored(const stored::Lane& lane) {
  LaneState state{lane.run(), lane.events(), lane.gaps(), {lane.time(), lane.step()}};
  const auto code = static_cast<absl::StatusCode>(lane.code());
  if (lane.ended()) {
    state.end = code <= absl::StatusCode::kUnauthenticated ? code : absl::StatusCode::kUnknown;
  }
  return state;
}

Peak FromStored(const stored::Peak* peak) {
  return peak != nullptr ? Peak{peak->time(), peak->sequence()} : Peak();
}

absl::StatusOr<Head> HeadOf(const stored::Batch& batch) {
  if (batch.state() == nullptr || batch.state()->run() == 0) {
    return absl::DataLossError("a stored message belongs to no run");
  }
  const Bytes place = BytesOf(batch.place());
  return Head{.lane = batch.lane(),
              .state = FromStored(*batch.state()),
              .end_message = TextOf(batch.end_message()).substr(0, kMaxTextBytes),
              .earlier = FromStored(batch.earlier()),
              .peak = FromStored(batch.peak()),
              .place = {place.begin(), place.end()},
              .copy_of = batch.copy_of()};
}

bool IsSameProducer(const Producer& a, const Producer& b) {
  return a.epoch() == b.epoch() && a.name() == b.name();
}

std::string_view Clipped(const flatbuffers::String* text) {
  if (text == nullptr) return "";
  return std::string_view(text->c_str(), text->size()).substr(0, kMaxTextBytes);
}

Item ToItem(const stored::Entry& entry, Bytes bytes, const stored::Producer& producer,
            const Schema& schema, const Limits& limits) {
  absl::Status verdict = bytes.size() > limits.event_bytes ? EventTooLarge(limits, bytes.size())
                                                           : schema.Verify(bytes);
  if (verdict.ok() && HasAnnexMark(bytes.data())) verdict = AnnexRefused();
  if (!verdict.ok()) return Gap{Gap::Reason::kMalformed, 1, std::string(verdict.message())};
  return Event{{.time_ns = entry.time(),
                .step = entry.step(),
                .sequence = entry.sequence(),
                .producer = Producer(Clipped(producer.name()), producer.epoch()),
                .late_time = entry.late_time(),
                .late_step = entry.late_step()},
               TrustedRecord::Copy(schema, bytes)};
}

}  // namespace

Encoded Encode(const Description& description) {
  const ChannelType& type = description.type;
  const Encoded schema(type.schema.binary().begin(), type.schema.binary().end());
  flatbuffers::FlatBufferBuilder builder;
  const auto root = stored::CreateChannelDirect(
      builder, kFormat, type.name.c_str(), &schema, type.time_field.c_str(),
      type.step_field.c_str(), description.lanes, description.key.c_str(),
      static_cast<stored::Writers>(description.writers), description.group.c_str(),
      description.origin.c_str(), description.identity, description.query);
  return Finished(builder, root, kChannelMark);
}

absl::StatusOr<Description> DecodeDescription(Bytes bytes, const Limits& limits) {
  Opened<stored::Channel> note;
  DQUOB_RETURN_IF_ERROR(note.Open(bytes, kChannelMark, "its description"));
  if (note->lanes() == 0 || note->lanes() > kMaxLanes || note->writers() > stored::Writers::MAX) {
    return absl::DataLossError("its description is malformed");
  }
  const absl::StatusOr<Schema> schema = Schema::FromBinary(BytesOf(note->schema()));
  if (!schema.ok()) return absl::DataLossError(Cat("its schema: ", schema.status().message()));
  DQUOB_RETURN_IF_ERROR(CheckSchemaLimits(limits, *schema));
  return Description{.type = {TextOf(note->name()), *schema, TextOf(note->time_field()),
                              TextOf(note->step_field())},
                     .lanes = note->lanes(),
                     .key = TextOf(note->key()),
                     .writers = static_cast<Writers>(note->writers()),
                     .group = TextOf(note->group()),
                     .origin = TextOf(note->origin()),
                     .identity = note->identity(),
                     .query = note->query()};
}

Encoded Encode(const Place& place) {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<stored::Cursor>> cursors;
  for (const Cursor& cursor : place.cursors) {
    std::vector<stored::Lane> lanes;
    for (const LaneState& lane : cursor.lanes) lanes.push_back(ToStored(lane));
    cursors.push_back(stored::CreateCursorDirect(builder, cursor.channel.c_str(), cursor.position,
                                                 cursor.replay, cursor.ended, &lanes,
                                                 cursor.from_beginning, cursor.stored_at));
  }
  const auto root = stored::CreatePlaceDirect(
      builder, kFormat, place.query, &cursors, place.done, place.input, place.message, place.at_end,
      place.finished, place.min_time_ns, place.min_sequence, place.closes_early);
  return Finished(builder, root, kPlaceMark);
}

absl::StatusOr<Place> DecodePlace(Bytes bytes) {
  Opened<stored::Place> note;
  DQUOB_RETURN_IF_ERROR(note.Open(bytes, kPlaceMark, "the stored place"));
  absl::Status malformed = absl::DataLossError("the stored place is malformed");
  Place place{.query = note->query(),
              .done = note->done(),
              .input = note->input(),
              .message = note->message(),
              .at_end = note->at_end(),
              .finished = note->finished(),
              .min_time_ns = note->min_time(),
              .min_sequence = note->min_sequence(),
              .closes_early = note->closes_early()};
  if (place.input >= CountOf(note->cursors())) return malformed;
  // Tables can share their parts, so a few bytes could stand for many.
  size_t copied = 0;
  for (const stored::Cursor* from : *note->cursors()) {
    Cursor& cursor =
        place.cursors.emplace_back(Cursor{.channel = std::string(Clipped(from->channel())),
                                          .position = from->position(),
                                          .replay = from->replay(),
                                          .ended = from->ended(),
                                          .from_beginning = from->from_beginning(),
                                          .stored_at = from->stored_at()});
    copied += CountOf(from->lanes()) * sizeof(stored::Lane) + cursor.channel.size();
    if (copied > bytes.size()) return malformed;
    for (size_t i = 0; i < CountOf(from->lanes()); ++i) {
      cursor.lanes.push_back(FromStored(StructAt(*from->lanes(), i)));
    }
  }
  return place;
}

void Head::SetEnd(const absl::Status& status) {
  state.end = status.code();
  end_message = ToStd(status.message()).substr(0, kMaxTextBytes);
}

size_t Packer::CostOf(const Item& item) const {
  const Event* event = item.event();
  if (event == nullptr) return kGapBytes + std::min(item.gap()->detail.size(), kMaxTextBytes);
  const bool is_known = !events_.empty() &&
                        IsSameProducer(events_.back().envelope.producer, event->envelope.producer);
  return sizeof(stored::Entry) + event->record.bytes().size() + (is_known ? 0 : kProducerBytes);
}

bool Packer::Admits(const Item& item, size_t room) const {
  return empty() ||
         (events() + gaps() < kBatchItems && bytes_ + CostOf(item) <= std::min(room, kBatchBytes));
}

void Packer::Add(Item item, bool in_every_lane) {
  bytes_ += CostOf(item);
  if (Event* event = item.event()) {
    events_.push_back(std::move(*event));
  } else {
    gaps_.push_back({events_.size(), std::move(*item.gap()), in_every_lane});
  }
}

Encoded Packer::Finish(const Head& head) {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<stored::Entry> entries;
  std::vector<flatbuffers::Offset<stored::Producer>> producers;
  const Producer* last = nullptr;
  for (const auto& [envelope, record] : events_) {
    if (last == nullptr || !IsSameProducer(*last, envelope.producer)) {
      last = &envelope.producer;
      const auto name = builder.CreateString(last->name().data(), last->name().size());
      producers.push_back(stored::CreateProducer(builder, name, last->epoch()));
    }
    entries.emplace_back(envelope.time_ns, envelope.step, envelope.sequence, record.bytes().size(),
                         producers.size() - 1, envelope.late_time, envelope.late_step);
  }
  std::vector<flatbuffers::Offset<stored::Gap>> gaps;
  for (const auto& [before, gap, in_every_lane] : gaps_) {
    gaps.push_back(stored::CreateGapDirect(
        builder, before, static_cast<uint8_t>(gap.reason), gap.count.has_value(),
        gap.count.value_or(0), gap.detail.substr(0, kMaxTextBytes).c_str(), in_every_lane));
  }
  const stored::Lane state = ToStored(head.state);
  const stored::Peak earlier(head.earlier.time_ns, head.earlier.sequence);
  const stored::Peak peak(head.peak.time_ns, head.peak.sequence);
  const auto root = stored::CreateBatchDirect(
      builder, kFormat, head.lane, &state, head.end_message.c_str(), &earlier, &peak, &head.place,
      head.copy_of, &entries, &producers, &gaps);
  Encoded message = Finished(builder, root, kBatchMark, bytes_);
  for (const Event& event : events_) {
    message.insert(message.end(), event.record.bytes().begin(), event.record.bytes().end());
  }
  *this = {};
  return message;
}

absl::StatusOr<Head> DecodeHead(Bytes message) {
  Opened<stored::Batch> index;
  DQUOB_RETURN_IF_ERROR(index.Open(message, kBatchMark, "a stored message"));
  return HeadOf(*index);
}

absl::StatusOr<Batch> DecodeBatch(Bytes message, const Schema& schema, const Limits& limits,
                                  uint32_t first_lane) {
  Opened<stored::Batch> index;
  DQUOB_RETURN_IF_ERROR(index.Open(message, kBatchMark, "a stored message"));
  Batch batch{.events = CountOf(index->entries()), .gaps = CountOf(index->gaps())};
  DQUOB_ASSIGN_OR_RETURN(batch.head, HeadOf(*index));
  absl::Status malformed = absl::DataLossError("a stored message is malformed");
  if (batch.events + batch.gaps > kBatchItems) return malformed;

  batch.items.reserve(batch.events + batch.gaps + 1);
  Bytes rest = index.rest();
  size_t next_gap = 0;
  for (size_t i = 0; i <= batch.events; ++i) {
    for (; next_gap < batch.gaps; ++next_gap) {
      const stored::Gap& gap = *index->gaps()->Get(next_gap);
      if (gap.before() > i && i < batch.events) break;
      if (gap.in_every_lane() && batch.head.lane != first_lane) continue;
      batch.items.emplace_back(Gap{static_cast<Gap::Reason>(gap.reason()),
                                   gap.counted() ? std::optional(gap.count()) : std::nullopt,
                                   std::string(Clipped(gap.detail()))});
    }
    if (i == batch.events) break;
    const stored::Entry entry = StructAt(*index->entries(), i);
    if (entry.size() > rest.size() || entry.producer() >= CountOf(index->producers())) {
      return malformed;
    }
    batch.items.push_back(ToItem(entry, rest.first(entry.size()),
                                 *index->producers()->Get(entry.producer()), schema, limits));
    rest = rest.subspan(entry.size());
  }
  return batch;
}

}  // namespace dquob::jetstream
