// Reads the "name=value" lists of dquob/producer.h.
#ifndef DQUOB_QUOBLET_C_OPTIONS_H_
#define DQUOB_QUOBLET_C_OPTIONS_H_

#include <string>

#include "absl/status/statusor.h"
#include "dquob/node.h"
#include "dquob/publisher.h"
#include "dquob/schema.h"

namespace dquob::c {

struct Advertisement {
  ChannelOptions channel;
  SchemaOptions schema;
  std::string schema_file;
};

// `list` is null, or ends with a null.
absl::StatusOr<NodeOptions> ReadNodeOptions(const char* const* list);
absl::StatusOr<Advertisement> ReadAdvertisement(const char* const* list);

}  // namespace dquob::c

#endif  // DQUOB_QUOBLET_C_OPTIONS_H_
