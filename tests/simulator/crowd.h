// A second kind of simulation: one heavy stream, and a crowd of readers of which some stall, dawdle
// or ask for far too much. It checks the budgets, and that the other readers are not hurt.
#ifndef DQUOB_TESTS_SIMULATOR_CROWD_H_
#define DQUOB_TESTS_SIMULATOR_CROWD_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "base/clock.h"
#include "dquob/subscription.h"
#include "tests/simulator/verdict.h"

namespace dquob::sim {

// All that a seed decides.
struct Crowd {
  enum class Middle : uint8_t { kNone, kRelay, kHub };

  struct Reader {
    enum class Habit : uint8_t {
      kPrompt,
      kSlow,     // Takes one result a second, at first.
      kStalled,  // Takes nothing, at first.
    };
    enum class Query : uint8_t { kAll, kComputed, kWideUnion, kSelfJoin };

    std::string Text() const;
    // How many results each event has.
    int64_t results() const;

    std::string name;
    Habit habit = Habit::kPrompt;
    Query query = Query::kAll;
    OnSlow on_slow = OnSlow::kDefault;
    Placement placement = Placement::kSource;
    bool reads_the_middle = false;
    bool reads_the_echo =
        false;  // A second channel, which has a small event for each of the first.
  };

  static constexpr size_t kMemoryBytes = size_t{4} << 20;
  static constexpr size_t kQueueBytes = size_t{2} << 20;
  static constexpr size_t kJoinMemoryBytes = size_t{512} << 10;
  // How long the readers keep their habits. It is several times a node's patience with them.
  static constexpr Nanos kBadSpell = std::chrono::seconds(60);

  bool Blocks(const Reader& reader) const {
    return allows_blocking && reader.on_slow != OnSlow::kDrop;
  }

  Middle middle = Middle::kNone;
  bool allows_blocking = false;
  size_t event_bytes = 0;
  int64_t events = 0;
  std::vector<Reader> readers;
};

// What happened.
struct CrowdHistory {
  struct Reader {
    int64_t results = 0;
    int64_t last = -1;  // The event that its latest result came from.
    bool has_gap = false;
    bool is_in_order = true;
    Nanos finished = Nanos::max();
  };

  std::vector<Reader> readers;
  std::multimap<std::string, std::string> warnings;  // By machine.
  std::vector<Finding> findings;                     // Those that were made on the way.
  size_t most_memory = 0;                            // On any node.
};

Crowd ChooseCrowd(uint64_t seed);
CrowdHistory SimulateCrowd(uint64_t seed, const Crowd& crowd, std::ostream* trace);
// Counts in `coverage`, by a description, what was checked.
std::vector<Finding> Judge(const Crowd& crowd, const CrowdHistory& history,
                           std::map<std::string, int>& coverage);

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_CROWD_H_
