#ifndef DQUOB_QUERY_EXTENSIONS_PLACES_H_
#define DQUOB_QUERY_EXTENSIONS_PLACES_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "dquob/buffer.h"
#include "dquob/plugin.h"
#include "dquob/schema.h"

namespace dquob {

// A schema as plug-ins see it.
class PluginSchema {
 public:
  explicit PluginSchema(Schema schema);

  const Schema& schema() const { return schema_; }

  // As dquob_call.field. Deprecated fields are left out.
  const dquob_field* FieldAt(int32_t object, size_t index) const;

  // As dquob_call.visit, for a verified record.
  void Visit(Bytes record, const std::function<void(const dquob_place&)>& visitor) const;

 private:
  class Walk;

  Schema schema_;
  std::vector<std::vector<dquob_field>> fields_;  // By object.
};

}  // namespace dquob

#endif  // DQUOB_QUERY_EXTENSIONS_PLACES_H_
