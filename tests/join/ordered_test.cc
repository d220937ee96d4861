#include "query/join/ordered.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <iterator>
#include <map>
#include <random>
#include <vector>

#include "query/join/row.h"

namespace dquob::join {
namespace {

TEST(JoinOrdered, AgreesWithAMultimap) {
  for (const int64_t spread : {3, 40, 5000}) {
    std::mt19937_64 random(spread);
    std::vector<Entry> entries(600);
    std::multimap<int64_t, Link*> model;
    Ordered ordered;
    for (int64_t now = 0; now < 6000; ++now) {
      const auto any_value = [&] { return now / 100 - static_cast<int64_t>(random() % spread); };
      Entry& entry = entries[random() % entries.size()];
      Link& link = entry.in_bucket;
      if (link.entry == nullptr) {
        ordered.Insert(link, entry, any_value());
        model.emplace(link.value, &link);
      } else {
        auto place = model.lower_bound(link.value);
        while (place->second != &link) ++place;
        model.erase(place);
        ordered.Erase(link);
      }
      const int64_t value = any_value();
      const auto at_least = model.lower_bound(value);
      const auto beyond = model.upper_bound(value);
      ASSERT_EQ(ordered.FirstAtLeast(value), at_least == model.end() ? nullptr : at_least->second);
      ASSERT_EQ(ordered.LastAtMost(value),
                beyond == model.begin() ? nullptr : std::prev(beyond)->second);
    }
  }
}

}  // namespace
}  // namespace dquob::join
