#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_FIELD_NAMES_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_FIELD_NAMES_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "schemas/model.h"

namespace dquob::reading {

// Finds the fields of a table or struct by the names that a file gives them.
class FieldNames {
 public:
  // `object` must outlive this. If `loose`, "Dep Delay" finds `dep_delay`, unless it could equally
  // mean another field.
  FieldNames(const Object& object, bool loose);

  std::optional<size_t> Find(std::string_view name) const;

  // The fault for a name that Find did not find.
  absl::Status Unknown(std::string_view name) const;

 private:
  const Object* object_;
  absl::flat_hash_map<std::string, size_t> exact_;
  absl::flat_hash_map<std::string, std::optional<size_t>> loose_;
};

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_FIELD_NAMES_H_
