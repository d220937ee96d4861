#ifndef DQUOB_TESTS_SIMULATOR_ENV_DICE_H_
#define DQUOB_TESTS_SIMULATOR_ENV_DICE_H_

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

#include "base/clock.h"

namespace dquob::sim {

// Random choices that follow from a seed, and are the same with every standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}
  // Independent of the dice of any other name, so that one part's throws do not move another's.
  Dice(uint64_t seed, std::string_view name) : state_(seed) {
    for (const char letter : name) state_ = Next() + static_cast<uint8_t>(letter);
  }

  // SplitMix64.
  uint64_t Next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  size_t Below(size_t bound) { return Next() % bound; }
  bool Percent(size_t chance) { return Below(100) < chance; }
  Nanos Between(Nanos least, Nanos most) {
    return least + Nanos(Below(static_cast<size_t>((most - least).count()) + 1));
  }
  Nanos UpTo(Nanos most) { return Between(Nanos(0), most); }

  template <typename Choices>
  auto OneOf(const Choices& choices) {
    return *std::next(std::begin(choices), static_cast<ptrdiff_t>(Below(std::size(choices))));
  }

 private:
  uint64_t state_;
};

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_ENV_DICE_H_
