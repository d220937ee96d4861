#ifndef DQUOB_QUOBLET_API_INSTALLED_H_
#define DQUOB_QUOBLET_API_INSTALLED_H_

#include <memory>
#include <string>
#include <vector>

#include "dquob/subscription.h"
#include "quoblet/dataflow/item_source.h"

namespace dquob {

// The results of one installation of a query.
struct Installed {
  Schema schema;
  std::string time_field;
  std::string step_field;
  PlacementChoice placement;
  std::vector<Gap> missed;  // They come first.
  Progress at_seam;         // After a move: what `items` had reported by the seam.
  std::unique_ptr<ItemSource> items;
  bool is_direct = false;  // Straight from the socket, so its records have just that schema.
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_INSTALLED_H_
