#ifndef DQUOB_QUERY_STATE_KEY_MAP_H_
#define DQUOB_QUERY_STATE_KEY_MAP_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"
#include "schemas/access.h"

namespace dquob {

// Most keys are a number or two, and these take such a key as words, with no call.
struct EncodedKey {
  using is_transparent = void;

  size_t operator()(std::string_view key) const {
    if (!IsShort(key)) return absl::Hash<absl::string_view>()({key.data(), key.size()});
    return absl::HashOf(Word(key, 0), Word(key, (key.size() - 8) / 2), Word(key, key.size() - 8));
  }

  bool operator()(std::string_view a, std::string_view b) const {
    if (a.size() != b.size() || !IsShort(a)) return a == b;
    const auto differ = [&](size_t at) { return Word(a, at) ^ Word(b, at); };
    return (differ(0) | differ((a.size() - 8) / 2) | differ(a.size() - 8)) == 0;
  }

 private:
  // Three words cover it.
  static bool IsShort(std::string_view key) { return key.size() >= 8 && key.size() <= 24; }
  static uint64_t Word(std::string_view key, size_t at) {
    return Load<uint64_t>(reinterpret_cast<const uint8_t*>(key.data()) + at);
  }
};

// A table whose keys a KeyCodec has made. `Key` is std::string or std::string_view.
template <typename Key, typename Mapped>
using KeyMap = absl::flat_hash_map<Key, Mapped, EncodedKey, EncodedKey>;

}  // namespace dquob

#endif  // DQUOB_QUERY_STATE_KEY_MAP_H_
