// Infers a schema from JSON objects.
#ifndef DQUOB_SCHEMAS_FORMATS_JSON_JSON_SHAPE_H_
#define DQUOB_SCHEMAS_FORMATS_JSON_JSON_SHAPE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "schemas/formats/json/json_document.h"
#include "schemas/formats/json/json_records.h"
#include "schemas/formats/text/dates.h"
#include "schemas/formats/text/format.h"
#include "schemas/formats/text/input.h"
#include "schemas/formats/text/numbers.h"

namespace dquob::reading {

inline constexpr int kDeepestShape = 32;

// All that has been seen at one path into the records.
struct JsonShape {
  // The members of `kinds`.
  static constexpr uint8_t kBool = 1;
  static constexpr uint8_t kNumber = 2;
  static constexpr uint8_t kString = 4;
  static constexpr uint8_t kArray = 8;
  static constexpr uint8_t kObject = 16;

  explicit JsonShape(DateOrder order) : dates(order) {}

  // Whether nothing but null has been seen here, and no type is declared.
  bool unseen() const { return values == 0 && kinds == 0 && !declared; }

  std::string name;
  std::optional<Type> declared;  // By --type. It overrides all that was seen.
  uint64_t values = 0;           // Other than null.
  bool has_null = false;
  uint8_t kinds = 0;
  uint64_t mixed_line = 0;  // Where a second kind first came.

  NumberFits fits = kFitsAll;
  uint64_t unfit_line = 0;      // Where no type came to hold all the numbers.
  bool has_non_finite = false;  // "NaN" and its like, which are counted as no kind.
  bool all_dates = true;
  DateGuess dates;

  uint64_t oversize_line = 0;  // Where it proved too deep or too wide to have a type.
  std::unique_ptr<JsonShape> element;
  std::vector<std::unique_ptr<JsonShape>> members;  // In order of appearance.
  absl::flat_hash_map<std::string, size_t> member_index;
};

// Merges all the objects that `records` gives. Its memory is bounded.
absl::StatusOr<std::unique_ptr<JsonShape>> ShapeOf(JsonRecords& records,
                                                   const InputContext& context);

// Whether any place below `shape` that needs a type is unseen.
bool HasUnseen(const JsonShape& shape);

// The schema that holds those objects, and the order of day and month in their dates. `whole` says
// that no more objects follow.
absl::StatusOr<Inference> TypeOfShape(const JsonShape& root, const InputContext& context,
                                      bool whole, DateOrder& date_order);

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_JSON_JSON_SHAPE_H_
