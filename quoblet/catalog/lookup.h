#ifndef DQUOB_QUOBLET_CATALOG_LOOKUP_H_
#define DQUOB_QUOBLET_CATALOG_LOOKUP_H_

#include <algorithm>
#include <string>

#include "base/names.h"

namespace dquob {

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
