#ifndef DQUOB_TESTS_QUERY_RUNNER_SOURCE_H_
#define DQUOB_TESTS_QUERY_RUNNER_SOURCE_H_

#include <optional>

#include "absl/status/statusor.h"
#include "dquob/item.h"
#include "dquob/limits.h"
#include "query/compiler.h"

namespace dquob {

// `event` as it reaches a reader with `need`, from its source and through `relays`; nothing if it
// is left out. A term that fails lets the event through whole, for the reader to give the Gap.
absl::StatusOr<std::optional<Event>> AsSent(const ChannelType& channel, const Need& need,
                                            const Event& event, int relays, const Limits& limits);

}  // namespace dquob

#endif  // DQUOB_TESTS_QUERY_RUNNER_SOURCE_H_
