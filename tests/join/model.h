// Random joins and streams, and what nested loops make of them.
#ifndef DQUOB_TESTS_JOIN_MODEL_H_
#define DQUOB_TESTS_JOIN_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/join/rig.h"

namespace dquob::join_model {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}
  // Both ends included.
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % static_cast<uint64_t>(high - low + 1));
  }
  bool OneIn(int64_t n) { return Between(1, n) == 1; }

 private:
  std::mt19937_64 engine_;
};

using Stream = std::vector<Sample>;
using Combination = std::vector<const Sample*>;  // Null for an absent side.

enum class Way : uint8_t { kInner, kBackward, kForward, kNearest, kOneToOne, kSemi, kAnti };
// Which side has a column that says how far ahead of it the other may be.
enum class Expiry : uint8_t { kNone, kLeft, kRight };

// How one input is joined to those before it.
struct Clause {
  bool hidden() const { return way >= Way::kSemi; }

  int64_t Distance(const Sample& left, const Sample& right) const {
    return by_step ? right.s - left.s : right.t - left.t;
  }

  bool Matches(const Combination& lefts, const Sample& right) const {
    const Sample* left = lefts[partner];
    const Sample* owner = lefts[key_partner];
    if (left == nullptr && (low || high || unequal || fussy || expiry != Expiry::kNone))
      return false;
    if (fussy && left->v == 2) return false;
    if (expiry == Expiry::kLeft && Distance(*left, right) > 3 * left->v) return false;
    if (expiry == Expiry::kRight && (!right.k || -Distance(*left, right) > 4 * *right.k))
      return false;
    if (keyed && (owner == nullptr || !owner->k || owner->k != right.k)) return false;
    if ((picky && right.v == 0) || (unequal && left->v == right.v)) return false;
    return (!low || Distance(*left, right) >= *low) && (!high || Distance(*left, right) <= *high);
  }

  // Whether `later`, which arrived after `earlier`, is the better pick.
  bool Beats(const Sample& left, const Sample& later, const Sample& earlier) const {
    const int64_t a = Distance(left, later);
    const int64_t b = Distance(left, earlier);
    if (way == Way::kNearest) return std::pair(std::abs(a), a) < std::pair(std::abs(b), b);
    return way == Way::kBackward ? a >= b : a < b;
  }

  char channel = 'A';
  Way way = Way::kInner;
  bool outer = false;
  bool right_outer = false;
  size_t partner = 0;
  size_t key_partner = 0;
  bool keyed = false;
  bool by_step = false;
  std::optional<int64_t> low;
  std::optional<int64_t> high;
  bool picky = false;    // A term on this input alone.
  bool unequal = false;  // A term on both that is neither key nor bound.
  bool fussy = false;    // A term on the partner alone.
  Expiry expiry = Expiry::kNone;
};

// With `probe`, it is a plain inner join to one of the first two inputs.
Clause RandomClause(Dice& dice, size_t position, std::optional<size_t> probe);
// Of any kind that can follow those `before`. ONE TO ONE breaks ties by arrival, so it follows
// other joins only if the streams have `distinct_times`.
Clause RandomClauseOfAnyKind(Dice& dice, std::span<const Clause> before, bool distinct_times);
std::string RandomWindow(Dice& dice, bool may_stand);
// Each at its own rate, and out of order by its own amount.
Stream RandomStream(Dice& dice);

// Input `position` is called "x" and that number. The text has a parameter `$p`, which is above 0.
std::string SqlOf(Dice& dice, const Clause& clause, size_t position, std::string_view window);

// Each of `lefts` has `position` inputs.
std::vector<Combination> JoinByLoops(const std::vector<Combination>& lefts, const Clause& clause,
                                     const Stream& rights, size_t position);

}  // namespace dquob::join_model

#endif  // DQUOB_TESTS_JOIN_MODEL_H_
