// Reads one scalar of a known type from text.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_SCALARS_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_SCALARS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "schemas/builder.h"
#include "schemas/formats/text/reader.h"
#include "schemas/model.h"

namespace dquob::reading {

struct ScalarRules {
  DateOrder date_order = DateOrder::kDetect;
  // The type is our guess and not the user's choice, so a value that would have led to another
  // guess, such as 007 or an integer that a double rounds, does not fit.
  bool inferred = false;
};

// The value's bits: a float's or double's own, or an integer's widened to 64. Besides numbers it
// reads the names of enums and flags, dates for a timestamp, and flatc's functions. A message names
// the value but not its place.
absl::StatusOr<uint64_t> ParseScalar(std::string_view text, const Type& type,
                                     const SchemaModel& model, const ScalarRules& rules);

// Applies the function that a `hash` attribute names to `text`.
absl::StatusOr<uint64_t> HashScalar(std::string_view text, const Field& field, BaseType type);

// These take bits as ParseScalar gives them.
uint64_t DefaultBits(const Field& field);
bool ScalarLess(BaseType type, uint64_t a, uint64_t b);

inline void AddScalar(Builder& builder, const Field& field, uint64_t bits) {
  if (!MayOmitDefault(field) || bits != DefaultBits(field)) {
    builder.AddBits(field.offset, bits, ScalarSize(field.type.base));
  }
}

// The end of a message.
inline constexpr std::string_view kNotOptional =
    "cannot be NULL; give it a value, or declare it with `= null`";

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_SCALARS_H_
