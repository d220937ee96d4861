// Control messages, which channels/wire/wire.fbs defines.
#ifndef DQUOB_CHANNELS_WIRE_CONTROL_H_
#define DQUOB_CHANNELS_WIRE_CONTROL_H_

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "channels/wire/frame.h"
#include "channels/wire_generated.h"

namespace dquob {

Frame EncodeControl(const wire::MessageT& message);

// The message in a kControl frame; null if it is malformed.
std::unique_ptr<wire::MessageT> DecodeControl(const Frame& frame);

std::unique_ptr<wire::StatusT> ToWire(const absl::Status& status);
absl::Status FromWire(const wire::StatusT& status);

// Names the two nodes, and says which is to be upgraded.
absl::Status VersionMismatch(std::string_view one, uint32_t its_version, std::string_view other,
                             uint32_t other_version);

// The End of a stream whose successor carries on. Only IsSuperseded tells it from an error.
absl::Status Superseded();
bool IsSuperseded(const absl::Status& status);

}  // namespace dquob

#endif  // DQUOB_CHANNELS_WIRE_CONTROL_H_
