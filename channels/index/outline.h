// What a channel can know of a predicate without running it.
#ifndef DQUOB_CHANNELS_INDEX_OUTLINE_H_
#define DQUOB_CHANNELS_INDEX_OUTLINE_H_

#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dquob/item.h"

namespace dquob {

// Both ends are included.
struct KeyRange {
  auto operator<=>(const KeyRange&) const = default;

  uint64_t first = 0;
  uint64_t last = 0;
};

// Finds a key in each event, under the same terms as a Predicate.
class KeyReader {
 public:
  virtual ~KeyReader() = default;

  // Nothing stands for NULL.
  virtual std::optional<uint64_t> Read(const uint8_t* record, const Envelope& envelope) = 0;
};

// Says that an event's key is one of a set.
struct KeyTerm {
  std::string key;  // On one channel, terms with the same name for it read the same key.
  std::function<std::unique_ptr<KeyReader>()> make_reader;
  std::vector<KeyRange> ranges;  // No two overlap.
  bool takes_null = false;
};

struct Outline {
  // On one channel, predicates with the same signature accept the same events, unless it is empty.
  std::string signature;
  // Each event that the predicate accepts meets every term of at least one of these. The terms that
  // are likely to reject most come first.
  std::vector<std::vector<KeyTerm>> alternatives;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_INDEX_OUTLINE_H_
