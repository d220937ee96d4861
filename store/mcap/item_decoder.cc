#include "store/mcap/item_decoder.h"

#include <algorithm>
#include <utility>

#include "base/clock.h"
#include "base/status.h"
#include "schemas/formats/text/input.h"
#include "schemas/timestamp.h"

namespace dquob::mcap {
namespace {

constexpr uint64_t kMaxWarnings = 10;
// `_source` of the events in a file with no notes.
constexpr std::string_view kUnknownProducer = "recording";

void MergeGap(std::optional<Gap>& held, const Gap& gap) {
  if (!held) {
    held = gap;
  } else if (held->count && gap.count && held->reason == gap.reason) {
    *held->count += *gap.count;
  } else {
    held->count.reset();
  }
}

}  // namespace

ItemDecoder::ItemDecoder(std::string name, const RecordingReaderOptions& options, bool has_notes,
                         Catalog catalog)
    : name_(std::move(name)),
      options_(options),
      has_notes_(has_notes),
      catalog_(std::move(catalog)),
      implied_(ToNanos(options.lateness.value_or(absl::ZeroDuration())).count()) {
  AddStreams();
}

void ItemDecoder::AddStreams() {
  while (streams_.size() < catalog_.topics().size()) {
    const Topic& topic = catalog_.topics()[streams_.size()];
    const bool is_asked_for =
        options_.topics.empty() || std::ranges::any_of(options_.topics, [&](const auto& name) {
          return Bare(name) == topic.name;
        });
    streams_.push_back({.open = is_asked_for && topic.problem.ok() && !frozen_});
    if (is_asked_for && frozen_) {
      Report(Cat("the topic ", reading::Shown(topic.name),
                 " was not read, as it is declared only at byte ", place_, "; ask for it alone"));
    }
  }
}

absl::Status ItemDecoder::Declare(const Finding& finding) {
  DQUOB_RETURN_IF_ERROR(catalog_.Add(finding.op, finding.text));
  AddStreams();
  return absl::OkStatus();
}

bool ItemDecoder::ReadsAny() const { return std::ranges::any_of(streams_, &Stream::open); }

bool ItemDecoder::PastRange(int64_t time_ns) const {
  return options_.until_ns && time_ns >= *options_.until_ns;
}

bool ItemDecoder::InRange(int64_t time_ns) const {
  return time_ns >= options_.since_ns && !PastRange(time_ns);
}

void ItemDecoder::Survey(const Finding& finding) {
  if (finding.kind != Finding::Kind::kRecord) {
    if (first_fault_.empty()) first_fault_ = finding.text;
  } else if (finding.op == Op::kSchema || finding.op == Op::kChannel) {
    const absl::Status declared = Declare(finding);
    if (first_fault_.empty()) first_fault_ = std::string(declared.message());
  } else if (finding.op == Op::kMessage && !options_.lateness) {
    Fields fields(finding.text);
    const MessageHead head = MessageHead::From(fields);
    const std::optional<size_t> topic = catalog_.TopicOf(head.channel);
    if (topic && streams_[*topic].open && InRange(head.time_ns())) {
      implied_.Survey(*topic, head.time_ns());
    }
  }
}

void ItemDecoder::EndSurvey() {
  if (!options_.lateness) implied_.EndSurvey();
}

void ItemDecoder::Decode(const Finding& finding, uint64_t place) {
  place_ = place;
  switch (finding.kind) {
    case Finding::Kind::kRecord:
      if (const absl::Status status = DecodeRecord(finding);
          !status.ok() && std::exchange(faulty_place_, place) != place) {
        LoseOnAll(Gap::Reason::kMalformed, Cat("at byte ", place, ", ", status.message()));
      }
      return;
    case Finding::Kind::kChunk:
      ++chunk_;
      note_.clear();
      return;
    case Finding::Kind::kDamage:
      return LoseOnAll(Gap::Reason::kMalformed, finding.text);
    case Finding::Kind::kCut:
      LoseOnAll(Gap::Reason::kProducerLost, finding.text);
      break;
    case Finding::Kind::kEnd:
      if (!finding.text.empty()) Report(finding.text);
      break;
  }
  for (size_t topic = 0; topic < streams_.size(); ++topic) Finish(topic, absl::OkStatus());
  WarnIfRangeWasEmpty();
}

absl::Status ItemDecoder::DecodeRecord(const Finding& finding) {
  if (finding.op == Op::kSchema || finding.op == Op::kChannel) return Declare(finding);
  if (finding.op == Op::kEnvelope) {
    note_ = finding.text;
    return absl::OkStatus();
  }
  if (finding.op != Op::kMessage) return DecodeMark(finding);
  absl::Status status = DecodeMessage(finding.text);
  note_.clear();
  return status;
}

absl::Status ItemDecoder::DecodeMessage(std::string_view body) {
  Fields fields(body);
  const MessageHead head = MessageHead::From(fields);
  if (!fields.ok()) return Invalid("a message is malformed");
  const std::optional<size_t> topic = catalog_.TopicOf(head.channel);
  if (!topic) return Invalid("a message is of no known channel");
  Stream& stream = streams_[*topic];
  if (!stream.open) return absl::OkStatus();

  if (has_notes_) {
    if (std::exchange(stream.last_chunk, chunk_) != chunk_) stream.last = {};
    const std::optional<Envelope> envelope = ReadEnvelope(stream.last, head, note_);
    if (!envelope) return Invalid("an envelope is malformed");
    stream.last = *envelope;
  } else {
    stream.last = {.time_ns = head.time_ns(),
                   .step = static_cast<int64_t>(stream.events),
                   .sequence = stream.events,
                   .producer = Producer(kUnknownProducer, /*epoch=*/1),
                   .late_time = head.time_ns() < stream.progress_ns};
  }
  if (stream.last.time_ns < options_.since_ns) stream.held.reset();
  Release(*topic);
  if (!InRange(stream.last.time_ns)) return absl::OkStatus();

  ++stream.events;
  absl::StatusOr<Record> record =
      Record::Copy(catalog_.topics()[*topic].schema, AsBytes(fields.rest()));
  if (record.ok()) {
    items_.push_back({*topic, Event{stream.last, *std::move(record)}});
  } else {
    const std::string fault =
        Cat("at byte ", place_, ", a message of ", reading::Shown(catalog_.topics()[*topic].name),
            " is not valid: ", record.status().message());
    Report(fault);
    items_.push_back({*topic, Gap{Gap::Reason::kMalformed, 1, Cat(name_, ": ", fault)}});
  }
  if (!has_notes_ && implied_.Observe(*topic, stream.last.time_ns)) TellImpliedProgress();
  return absl::OkStatus();
}

void ItemDecoder::TellImpliedProgress() {
  for (size_t topic = 0; topic < streams_.size(); ++topic) {
    Stream& stream = streams_[topic];
    if (!stream.open) continue;
    stream.progress_ns = implied_.TimeOf(topic);
    items_.push_back({topic, Progress{stream.progress_ns, static_cast<int64_t>(stream.events)}});
  }
}

absl::Status ItemDecoder::DecodeMark(const Finding& finding) {
  std::optional<Mark> mark = ReadMark(finding.op, finding.text);
  const std::optional<size_t> topic = mark ? catalog_.TopicOf(mark->channel) : std::nullopt;
  if (!topic) return Invalid("a note is malformed");
  Stream& stream = streams_[*topic];
  if (!stream.open) return absl::OkStatus();

  if (const Progress* progress = mark->item.progress()) {
    stream.progress_ns = progress->time_ns;
    items_.push_back({*topic, *progress});
  } else if (const End* end = mark->item.end()) {
    Finish(*topic, PastRange(mark->after_ns) ? absl::OkStatus() : end->status);
  } else if (mark->after_ns < options_.since_ns) {
    MergeGap(stream.held, *mark->item.gap());
  } else if (!PastRange(mark->after_ns)) {
    items_.push_back({*topic, std::move(mark->item)});
  }
  return absl::OkStatus();
}

void ItemDecoder::Release(size_t topic) {
  std::optional<Gap>& held = streams_[topic].held;
  if (held) items_.push_back({topic, *std::exchange(held, std::nullopt)});
}

void ItemDecoder::Finish(size_t topic, const absl::Status& status) {
  if (!std::exchange(streams_[topic].open, false)) return;
  Release(topic);
  items_.push_back({topic, End{status}});
}

// It spells the bounds out, since a number of seconds is easily given for one of nanoseconds.
void ItemDecoder::WarnIfRangeWasEmpty() const {
  const std::optional<int64_t>& since = options_.since_ns;
  const std::optional<int64_t>& until = options_.until_ns;
  const auto gave_events = [](const Stream& stream) { return stream.events > 0; };
  if (!options_.on_warning || (!since && !until) || std::ranges::any_of(streams_, gave_events))
    return;
  options_.on_warning(
      Cat(name_, ": no event",
          options_.topics.size() == 1 ? Cat(" of ", reading::Shown(options_.topics[0])) : "",
          " is in the time range", since ? Cat(" from ", FormatTimestamp(*since)) : "",
          until ? Cat(" up to ", FormatTimestamp(*until)) : ""));
}

void ItemDecoder::Report(std::string_view fault) {
  if (first_fault_.empty()) first_fault_ = fault;
  if (++faults_ > kMaxWarnings || !options_.on_warning) return;
  options_.on_warning(
      Cat(name_, ": ", fault, faults_ == kMaxWarnings ? "; further faults show only as gaps" : ""));
}

void ItemDecoder::LoseOnAll(Gap::Reason reason, std::string_view fault) {
  Report(fault);
  for (size_t topic = 0; topic < streams_.size(); ++topic) {
    if (!streams_[topic].open || PastRange(streams_[topic].progress_ns)) continue;
    items_.push_back({topic, Gap{.reason = reason, .detail = Cat(name_, ": ", fault)}});
  }
}

}  // namespace dquob::mcap
