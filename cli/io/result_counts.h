#ifndef DQUOB_CLI_IO_RESULT_COUNTS_H_
#define DQUOB_CLI_IO_RESULT_COUNTS_H_

#include <atomic>
#include <cstdint>

namespace dquob::cli {

// What a command has taken from its own subscription. No `sys.` channel of its node knows that,
// since the query is counted where it runs.
struct ResultCounts {
  std::atomic<uint64_t> received = 0;
  std::atomic<uint64_t> lost = 0;
  std::atomic<uint64_t> late = 0;
  std::atomic<uint64_t> gaps = 0;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_IO_RESULT_COUNTS_H_
