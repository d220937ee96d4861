#include "store/mcap/notes.h"

#include "base/status.h"
#include "schemas/formats/text/escape.h"

namespace dquob::mcap {
namespace {

constexpr std::string_view kSignature = "dquob";
constexpr size_t kMaxDetailBytes = 4096;

// The first byte of an envelope's note. The fields that it names follow, in this order.
enum EnvelopeBit : uint8_t {
  kHasTime = 1,
  kHasSequence = 2,
  kHasStep = 4,
  kHasProducer = 8,
  kIsLateInTime = 16,
  kIsLateInStep = 32,
};

uint64_t ImpliedSequence(const Envelope& previous, uint32_t low_bits) {
  return previous.sequence + (low_bits - static_cast<uint32_t>(previous.sequence));
}

int64_t ImpliedStep(const Envelope& previous, uint64_t sequence) {
  return static_cast<int64_t>(static_cast<uint64_t>(previous.step) + sequence - previous.sequence);
}

std::string Detail(std::string_view text) {
  std::string valid;
  AppendValidUtf8(text.substr(0, kMaxDetailBytes), valid);
  return valid;
}

}  // namespace

void AppendVersion(std::string& out) {
  RecordOut(out, Op::kVersion).String(kSignature).Put(kNotesVersion);
}

std::optional<uint32_t> ReadVersion(std::string_view body) {
  Fields fields(body);
  if (fields.String() != kSignature) return std::nullopt;
  return fields.Get<uint32_t>();
}

MessageHead HeadFor(uint16_t channel, const Envelope& envelope) {
  return {channel, static_cast<uint32_t>(envelope.sequence), LogTime(envelope.time_ns)};
}

void AppendEnvelope(const Envelope& previous, const Envelope& envelope, std::string& out) {
  const Producer& producer = envelope.producer;
  uint8_t bits = 0;
  if (envelope.time_ns < 0) bits |= kHasTime;
  if (envelope.sequence != ImpliedSequence(previous, envelope.sequence)) bits |= kHasSequence;
  if (envelope.step != ImpliedStep(previous, envelope.sequence)) bits |= kHasStep;
  if (producer.epoch() != previous.producer.epoch() ||
      producer.name() != previous.producer.name()) {
    bits |= kHasProducer;
  }
  if (envelope.late_time) bits |= kIsLateInTime;
  if (envelope.late_step) bits |= kIsLateInStep;
  if (bits == 0) return;

  RecordOut note(out, Op::kEnvelope);
  note.Put(bits);
  if (bits & kHasTime) note.Put(envelope.time_ns);
  if (bits & kHasSequence) note.Put(envelope.sequence);
  if (bits & kHasStep) note.Put(envelope.step);
  if (bits & kHasProducer) note.Put(producer.epoch()).String(producer.name());
}

std::optional<Envelope> ReadEnvelope(const Envelope& previous, const MessageHead& head,
                                     std::string_view note) {
  Fields fields(note);
  const uint8_t bits = note.empty() ? 0 : fields.Get<uint8_t>();
  Envelope envelope{.producer = previous.producer,
                    .late_time = (bits & kIsLateInTime) != 0,
                    .late_step = (bits & kIsLateInStep) != 0};
  envelope.time_ns = bits & kHasTime ? fields.Get<int64_t>() : head.time_ns();
  envelope.sequence =
      bits & kHasSequence ? fields.Get<uint64_t>() : ImpliedSequence(previous, head.sequence);
  envelope.step =
      bits & kHasStep ? fields.Get<int64_t>() : ImpliedStep(previous, envelope.sequence);
  if (bits & kHasProducer) {
    const auto epoch = fields.Get<uint64_t>();
    envelope.producer = Producer(fields.String(), epoch);
  }
  return fields.ok() ? std::optional(envelope) : std::nullopt;
}

void AppendMark(const Mark& mark, std::string& out) {
  if (const Progress* progress = mark.item.progress()) {
    RecordOut(out, Op::kProgress).Put(mark.channel).Put(progress->time_ns).Put(progress->step);
  } else if (const Gap* gap = mark.item.gap()) {
    RecordOut(out, Op::kGap)
        .Put(mark.channel)
        .Put(mark.after_ns)
        .Put(gap->reason)
        .Put<uint8_t>(gap->count.has_value())
        .Put(gap->count.value_or(0))
        .String(Detail(gap->detail));
  } else if (const End* end = mark.item.end()) {
    RecordOut(out, Op::kEnd)
        .Put(mark.channel)
        .Put(mark.after_ns)
        .Put(static_cast<uint8_t>(end->status.code()))
        .String(Detail(ToStd(end->status.message())));
  }
}

std::optional<Mark> ReadMark(Op op, std::string_view body) {
  Fields fields(body);
  Mark mark{.channel = fields.Get<uint16_t>()};
  if (op == Op::kProgress) {
    mark.item = Progress{fields.Get<int64_t>(), fields.Get<int64_t>()};
  } else if (op == Op::kGap) {
    mark.after_ns = fields.Get<int64_t>();
    Gap gap{.reason = fields.Get<Gap::Reason>()};
    const bool counted = fields.Get<uint8_t>() != 0;
    if (const auto count = fields.Get<uint64_t>(); counted) gap.count = count;
    gap.detail = Detail(fields.String());
    mark.item = std::move(gap);
  } else {
    mark.after_ns = fields.Get<int64_t>();
    const auto code = static_cast<absl::StatusCode>(fields.Get<uint8_t>());
    mark.item = End{absl::Status(code, Detail(fields.String()))};
  }
  if (!fields.ok()) return std::nullopt;
  return mark;
}

}  // namespace dquob::mcap
