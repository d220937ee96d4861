// One field of a record, as a key for a map.
#ifndef DQUOB_SCHEMAS_FIELD_KEY_H_
#define DQUOB_SCHEMAS_FIELD_KEY_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "dquob/buffer.h"
#include "dquob/schema.h"
#include "schemas/model.h"

namespace dquob {

// Immutable, and independent of the Schema that it was resolved in.
class FieldKey {
 public:
  // `path` leads through tables and structs to a scalar or a string, as in "sensor.id".
  static absl::StatusOr<FieldKey> Resolve(const Schema& schema, std::string_view path);

  // Bytes that are equal for two verified records exactly when the field is. An absent scalar
  // equals its default, -0.0 equals 0.0, all NaNs are one key, and NULL is a key of its own.
  std::string Of(Bytes record) const;

 private:
  struct Step {
    uint16_t offset = 0;
    bool in_struct = false;
    bool follow = false;
  };

  FieldKey() = default;

  std::vector<Step> steps_;
  BaseType type_ = BaseType::kNone;
  std::string absent_;  // The key when the last step finds nothing.
};

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_FIELD_KEY_H_
