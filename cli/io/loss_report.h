#ifndef DQUOB_CLI_IO_LOSS_REPORT_H_
#define DQUOB_CLI_IO_LOSS_REPORT_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "dquob/item.h"

namespace dquob::cli {

// Counts a stream's gaps, and merges them so that a flood of them makes only a few warnings.
class LossReport {
 public:
  void Add(const Gap& gap);

  // A sentence for each cause, covering the gaps added since the last call.
  std::vector<std::string> TakeWarnings();
  bool has_warnings() const { return !unreported_.empty(); }

  uint64_t gaps() const { return gaps_; }
  // Events known to be lost, other than for being late.
  uint64_t lost() const { return lost_; }
  uint64_t late() const { return late_; }

 private:
  struct Merged {
    Gap gap;  // With the first one's detail.
    uint64_t gaps = 0;
  };

  std::map<std::pair<Gap::Reason, std::string>, Merged> unreported_;
  uint64_t gaps_ = 0;
  uint64_t lost_ = 0;
  uint64_t late_ = 0;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_IO_LOSS_REPORT_H_
