// What dquob adds to MCAP: private records, which other programs skip. docs/recordings.md gives the
// layout of each. A later version may add records, and fields at the end of these.
#ifndef DQUOB_STORE_MCAP_NOTES_H_
#define DQUOB_STORE_MCAP_NOTES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "dquob/item.h"
#include "store/mcap/records.h"

namespace dquob::mcap {

// Raised only by a change that would make an earlier reader give a wrong answer.
inline constexpr uint32_t kNotesVersion = 1;

// Keys of a Channel record's metadata.
inline constexpr std::string_view kVersionKey = "dquob.version";
inline constexpr std::string_view kTimeFieldKey = "dquob.time_field";
inline constexpr std::string_view kStepFieldKey = "dquob.step_field";

// It follows the header. Without it, private records are another program's.
void AppendVersion(std::string& out);
std::optional<uint32_t> ReadVersion(std::string_view body);

// A note goes before a message only if the envelope does not follow from the message's own head and
// from `previous`: the last envelope of its channel in its chunk, or else a blank one.
MessageHead HeadFor(uint16_t channel, const Envelope& envelope);
void AppendEnvelope(const Envelope& previous, const Envelope& envelope, std::string& out);
// `note` is empty if there was none. Nothing if it is malformed.
std::optional<Envelope> ReadEnvelope(const Envelope& previous, const MessageHead& head,
                                     std::string_view note);

// An item that is not an event.
struct Mark {
  uint16_t channel = 0;
  Item item;
  // Of a Gap or an End: the time of its channel's last event, which places it for a time range.
  int64_t after_ns = Progress::kNone;
};

void AppendMark(const Mark& mark, std::string& out);
// `op` is kProgress, kGap or kEnd. Nothing if `body` is malformed.
std::optional<Mark> ReadMark(Op op, std::string_view body);

}  // namespace dquob::mcap

#endif  // DQUOB_STORE_MCAP_NOTES_H_
