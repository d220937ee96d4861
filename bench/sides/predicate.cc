// A predicate alone, on events that are already verified: compiled from SQL, and written by hand.
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/side.h"
#include "bench/harness/stream.h"
#include "channels/filter.h"
#include "query/compiler.h"
#include "query/script.h"

namespace dquob::bench {
namespace {

// Each condition is written by hand twice, since either form can be the faster: with branches, and
// with every term evaluated.
struct ThreeTerms {
  static constexpr std::string_view kSql = "level_min >= 10 AND lat_min < 30 AND species <> 3";

  [[gnu::always_inline]] static bool Branching(const Block& b) {
    return b.level_min() >= 10 && b.lat_min() < 30 && b.species() != 3;
  }
  [[gnu::always_inline]] static bool Branchless(const Block& b) {
    return (int{b.level_min() >= 10} & int{b.lat_min() < 30} & int{b.species() != 3}) != 0;
  }
};

struct TwelveTerms {
  static constexpr std::string_view kSql =
      "timestep >= 50 AND timestep < 950 AND species <> 3 AND ticket <> 7"
      " AND level_min <= 30 AND level_max >= 8 AND lat_min < 70 AND lat_max > -70"
      " AND (lon_min < -60 OR lon_max > 0) AND (quality > 0.25 OR ticket < 50)";

  [[gnu::always_inline]] static bool Branching(const Block& b) {
    return b.timestep() >= 50 && b.timestep() < 950 && b.species() != 3 && b.ticket() != 7 &&
           b.level_min() <= 30 && b.level_max() >= 8 && b.lat_min() < 70 && b.lat_max() > -70 &&
           (b.lon_min() < -60 || b.lon_max() > 0) && (b.quality() > 0.25F || b.ticket() < 50);
  }
  [[gnu::always_inline]] static bool Branchless(const Block& b) {
    return (int{b.timestep() >= 50} & int{b.timestep() < 950} & int{b.species() != 3} &
            int{b.ticket() != 7} & int{b.level_min() <= 30} & int{b.level_max() >= 8} &
            int{b.lat_min() < 70} & int{b.lat_max() > -70} &
            (int{b.lon_min() < -60} | int{b.lon_max() > 0}) &
            (int{b.quality() > 0.25F} | int{b.ticket() < 50})) != 0;
  }
};

// Times `accepts`, and checks it against `Condition`.
template <typename Condition, typename Accepts>
Numbers Time(const Settings& settings, Accepts accepts) {
  // Few enough events to stay in the cache, in an order too long for a branch predictor to learn.
  const Pool pool(kSmallBytes, 200);
  const Schema schema = BlockSchema();
  for (const Buffer& event : pool.events) Must(schema.Verify(event.bytes()));
  std::vector<const uint8_t*> order(size_t{1} << 16);
  std::mt19937 random(1);
  for (const uint8_t*& record : order) {
    record = pool.events[random() % pool.events.size()].bytes().data();
  }

  // Without a branch, which would add its own misses to both sides.
  const auto note = [](Tally& tally, const uint8_t* record, bool accepted) {
    tally.count += uint64_t{accepted};
    tally.checksum += uint64_t{accepted} * reinterpret_cast<uintptr_t>(record);
  };
  Tally due;
  for (const uint8_t* record : order) note(due, record, Condition::Branching(BlockOf(record)));

  Numbers figures;
  for (const double seconds : Phases(settings)) {
    Tally tally;
    const double start = NowSeconds();
    const uint64_t cycles = CycleUntil(start + seconds, order, [&](const uint8_t* record) {
      note(tally, record, accepts(record));
    });
    const double end = NowSeconds();
    // A copy, so that the loop can keep the tally in registers.
    Tally(tally).MustEqual({due.count * cycles, due.checksum * cycles});
    figures = Rates(cycles * order.size(), kSmallBytes, end - start);
  }
  figures["pass_probability"] = static_cast<double>(due.count) / order.size();
  return figures;
}

std::unique_ptr<Predicate> CompilePredicate(std::string_view condition) {
  const Script script = Must(Script::Parse(Cat("SELECT * FROM blocks WHERE ", condition), "query"));
  const auto find = [](std::string_view) { return ChannelType{"blocks", BlockSchema()}; };
  std::vector<CompiledRule> rules = Must(Compile(script, {.find_channel = find}));
  CompiledRule& rule = rules.front();
  if (rule.filter != nullptr || rule.inputs.front().predicate == nullptr) {
    Fail("the condition did not compile to a predicate alone");
  }
  return std::move(rule.inputs.front().predicate);
}

template <typename Condition>
Numbers TimeCompiled(const Settings& settings) {
  const std::unique_ptr<Predicate> predicate = CompilePredicate(Condition::kSql);
  const Envelope envelope;
  return Time<Condition>(settings, [&envelope, compiled = predicate.get()](const uint8_t* record) {
    return compiled->Accepts(record, envelope);
  });
}

template <typename Condition>
Numbers TimeNative(const Settings& settings) {
  if (settings["branches"] == 0) {
    return Time<Condition>(settings,
                           [](const uint8_t* at) { return Condition::Branchless(BlockOf(at)); });
  }
  return Time<Condition>(settings,
                         [](const uint8_t* at) { return Condition::Branching(BlockOf(at)); });
}

bool IsLong(const Settings& settings) {
  if (settings["terms"] != 3 && settings["terms"] != 12) Fail("terms is 3 or 12");
  return settings["terms"] == 12;
}

Numbers Compiled(const Settings& settings) {
  return IsLong(settings) ? TimeCompiled<TwelveTerms>(settings)
                          : TimeCompiled<ThreeTerms>(settings);
}

Numbers Native(const Settings& settings) {
  return IsLong(settings) ? TimeNative<TwelveTerms>(settings) : TimeNative<ThreeTerms>(settings);
}

const Registration kCompiled(
    {"dquob_predicate", "A compiled predicate of 3 or 12 terms", {{"terms", 3}}, Compiled});
const Registration kNative({"native_predicate",
                            "The same in C++ on generated accessors, inlined in the loop",
                            {{"terms", 3}, {"branches", 1}},
                            Native});

}  // namespace
}  // namespace dquob::bench
