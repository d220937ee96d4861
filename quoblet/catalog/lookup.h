#ifndef DQUOB_QUOBLET_CATALOG_LOOKUP_H_
#define DQUOB_QUOBLET_CATALOG_LOOKUP_H_

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/names.h"

namespace dquob {

// Stands for a name in any case, in a search of a map that is ordered by ByLetters.
struct AnyCase {
  std::string_view name;
};

// Keeps together the keys whose names differ only in case. A key is a name, or a pair that begins
// with one.
struct ByLetters {
  using is_transparent = void;

  static std::string_view NameOf(const std::string& key) { return key; }
  template <typename Rest>
  static std::string_view NameOf(const std::pair<std::string, Rest>& key) {
    return key.first;
  }

  // Alphabetical, since listings come in this order.
  static int Compare(std::string_view a, std::string_view b) {
    for (size_t i = 0; i < a.size() && i < b.size(); ++i) {
      const int difference = static_cast<uint8_t>(absl::ascii_tolower(a[i])) -
                             static_cast<uint8_t>(absl::ascii_tolower(b[i]));
      if (difference != 0) return difference;
    }
    return static_cast<int>(a.size() > b.size()) - static_cast<int>(a.size() < b.size());
  }

  template <typename Key>
  bool operator()(const Key& a, const Key& b) const {
    const int order = Compare(NameOf(a), NameOf(b));
    return order != 0 ? order < 0 : a < b;
  }
  template <typename Key>
  bool operator()(const Key& a, AnyCase b) const {
    return Compare(NameOf(a), b.name) < 0;
  }
  template <typename Key>
  bool operator()(AnyCase a, const Key& b) const {
    return Compare(a.name, NameOf(b)) < 0;
  }
};

// The entries of such a map for `name`, in any case.
template <typename Map>
auto Alike(Map& map, std::string_view name) {
  const auto [first, last] = map.equal_range(AnyCase{name});
  return std::ranges::subrange(first, last);
}

inline std::string LowerCase(std::string_view name) {
  return absl::AsciiStrToLower(absl::string_view(name.data(), name.size()));
}

// The entry for `name` in a map by channels' names: the one spelt so, or else the first that
// differs only in case. Null if there is none.
template <typename Map>
const typename Map::mapped_type* Lookup(const Map& map, const std::string& name) {
  auto found = map.find(name);
  if (found == map.end()) {
    found = std::ranges::find_if(
        map, [&](const auto& one) { return CompareLetters(one.first, name) == 0; });
  }
  return found != map.end() ? &found->second : nullptr;
}

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_LOOKUP_H_
