#include "query/expr/like_search.h"

#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace dquob::expr {
namespace {

// Knuth, Morris and Pratt's.
class LiteralSearch {
 public:
  explicit LiteralSearch(std::u32string_view part) : part_(part), fallback_(part.size()) {
    for (size_t i = 1; i < part.size(); ++i) fallback_[i] = Extend(fallback_[i - 1], part[i]);
  }

  static uint64_t steps_per_character() { return 1; }
  bool EndsAt(char32_t character) {
    return (matched_ = Extend(matched_, character)) == part_.size();
  }

 private:
  size_t Extend(size_t matched, char32_t character) const {
    while (matched > 0 && part_[matched] != character) matched = fallback_[matched - 1];
    return matched + (part_[matched] == character ? 1 : 0);
  }

  std::u32string_view part_;
  std::vector<size_t> fallback_;
  size_t matched_ = 0;
};

// Shift-and: bit i of the state says that the first i + 1 characters match, ending here.
class WildcardSearch {
 public:
  explicit WildcardSearch(std::u32string_view part)
      : last_bit_(uint64_t{1} << (part.size() - 1) % 64),
        wild_((part.size() + 63) / 64),
        state_(wild_.size()) {
    for (size_t i = 0; i < part.size(); ++i) {
      const uint64_t bit = uint64_t{1} << i % 64;
      if (part[i] == kAnyCharacter) {
        wild_[i / 64] |= bit;
        continue;
      }
      std::vector<Mask>& masks = masks_[part[i]];
      if (masks.empty() || masks.back().word != i / 64) masks.push_back({i / 64, 0});
      masks.back().bits |= bit;
    }
  }

  uint64_t steps_per_character() const { return state_.size(); }
  bool EndsAt(char32_t character) {
    const auto found = masks_.find(character);
    std::span<const Mask> masks;
    if (found != masks_.end()) masks = found->second;
    uint64_t carry = 1;
    for (size_t word = 0; word < state_.size(); ++word) {
      uint64_t accepted = wild_[word];
      if (!masks.empty() && masks.front().word == word) {
        accepted |= masks.front().bits;
        masks = masks.subspan(1);
      }
      const uint64_t before = state_[word];
      state_[word] = (before << 1 | std::exchange(carry, before >> 63)) & accepted;
    }
    return (state_.back() & last_bit_) != 0;
  }

 private:
  // Only the words that have a bit set, or a pattern of many letters would take its length squared.
  struct Mask {
    size_t word;
    uint64_t bits;
  };

  const uint64_t last_bit_;
  std::vector<uint64_t> wild_;
  std::vector<uint64_t> state_;
  absl::flat_hash_map<char32_t, std::vector<Mask>> masks_;
};

template <typename Search>
bool RunSearch(Search search, bool ignore_case, std::string_view& text, Frame& frame) {
  while (!text.empty() && frame.Spend(search.steps_per_character())) {
    const char32_t character = PopFront(text);
    if (search.EndsAt(ignore_case ? ToLower(character) : character)) return true;
  }
  return false;
}

}  // namespace

size_t Find(std::string_view text, std::string_view part) {
  if (part.empty()) return 0;
  if (part.size() > text.size()) return std::string_view::npos;
  const void* found = memmem(text.data(), text.size(), part.data(), part.size());
  if (found == nullptr) return std::string_view::npos;
  return static_cast<size_t>(static_cast<const char*>(found) - text.data());
}

bool SkipPastMatch(std::u32string_view part, bool ignore_case, std::string_view& text,
                   Frame& frame) {
  return part.find(kAnyCharacter) == std::u32string_view::npos
             ? RunSearch(LiteralSearch(part), ignore_case, text, frame)
             : RunSearch(WildcardSearch(part), ignore_case, text, frame);
}

}  // namespace dquob::expr
