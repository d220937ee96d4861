// The bodies of kGap and kEnd frames.
#ifndef DQUOB_CHANNELS_WIRE_MARKS_H_
#define DQUOB_CHANNELS_WIRE_MARKS_H_

#include <optional>

#include "channels/wire/frame.h"
#include "dquob/item.h"

namespace dquob {

// A frame's head for a Gap or an End, with room left for its ItemsHeader.
Chunk EncodeMark(const Item& mark);

// Nothing if `body` is malformed, or is not of that kind.
std::optional<Item> DecodeMark(FrameKind kind, Bytes body);

}  // namespace dquob

#endif  // DQUOB_CHANNELS_WIRE_MARKS_H_
