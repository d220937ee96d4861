#ifndef DQUOB_QUOBLET_SERVER_CATALOG_SCREEN_H_
#define DQUOB_QUOBLET_SERVER_CATALOG_SCREEN_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "channels/wire/control.h"
#include "quoblet/server/permissions.h"

namespace dquob {

// Cuts the catalog messages for one peer down to the channels that its key may list.
class CatalogScreen {
 public:
  // Null if the peer would learn nothing new, since even an empty message would tell it that a
  // hidden channel has changed. After a change of `may`, the next catalog must be a whole one.
  std::unique_ptr<wire::CatalogT> Pass(const wire::CatalogT& catalog, const Permissions& may);

 private:
  // As they were last sent.
  std::vector<std::string> in_doubt_;
  uint32_t counting_hops_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_CATALOG_SCREEN_H_
