#include "tests/simulator/coverage.h"

#include "absl/strings/str_format.h"

namespace dquob::sim {
namespace {

struct CoverageRow {
  const char* name;
  uint64_t least;  // In 1,000 seeds. It is about half of what is usual.
};

constexpr std::array<CoverageRow, static_cast<size_t>(Covered::kCount)> kCoverageRows = {{
    {"readers", 1000},
    {"readers that got a Gap", 50},
    {"readers that ended with an error", 50},
    {"runs that had to give the whole answer or a Gap", 500},
    {"  and gave the answer, in a seed with faults", 50},
    {"readers whose Gaps had to count what was missing", 5},
    {"late readers that got a proper suffix", 5},
    {"producers that waited for all their readers", 20},
    {"runs that had to give the whole answer and no Gap", 200},
    {"  behind a relay", 50},
    {"  on a hub", 50},
    {"  through a rule", 20},
    {"  over two channels", 20},
    {"  with several producers of one name", 10},
    {"  as a later run", 20},
    {"  after faults had healed", 5},
    {"  although the query was moved", 20},
    {"readers that were moved between two of their rows", 30},
    {"  behind a relay", 10},
    {"  through a rule", 4},
    {"  with several producers of one name", 2},
    {"  and changed their parameters", 8},
    {"  in a seed with faults", 10},
    {"readers with a move that was called off", 40},
}};

}  // namespace

std::string Coverage::ToString() const {
  std::string text;
  for (size_t i = 0; i < counts_.size(); ++i) {
    text += absl::StrFormat("%7d  %s\n", counts_[i], kCoverageRows[i].name);
  }
  return text;
}

std::vector<std::string> Coverage::Shortfalls(uint64_t seeds) const {
  std::vector<std::string> names;
  for (size_t i = 0; i < counts_.size(); ++i) {
    // A count that is expected to be small can be zero by chance.
    const uint64_t least = kCoverageRows[i].least * seeds / 1000;
    if (least >= 5 && counts_[i] < least) names.emplace_back(kCoverageRows[i].name);
  }
  return names;
}

}  // namespace dquob::sim
