// What to tell the user about an input's --time.
#ifndef DQUOB_CLI_IO_TIME_ADVICE_H_
#define DQUOB_CLI_IO_TIME_ADVICE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "dquob/schema.h"

namespace dquob::cli {

// The end of the error for a query that goes by the time of `input`, which has no --time.
std::string AdviseOnMissingTime(std::string_view input, const Schema& schema);

// Refuses an integer `expression` whose `first` value looks like a date in a unit other than
// nanoseconds.
absl::Status CheckCountsNanoseconds(std::string_view input, std::string_view expression,
                                    int64_t first);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_IO_TIME_ADVICE_H_
