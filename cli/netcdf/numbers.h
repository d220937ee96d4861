// Turns the numbers that a variable stores into those that it means.
#ifndef DQUOB_CLI_NETCDF_NUMBERS_H_
#define DQUOB_CLI_NETCDF_NUMBERS_H_

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/netcdf/file.h"
#include "schemas/model.h"

namespace dquob::cli::netcdf {

// An element of an array of numbers of that type.
long double NumberAt(BaseType type, const void* cells, size_t index);

// Follows a variable's _FillValue, missing_value, valid range, _Unsigned, scale_factor and
// add_offset. `cells` are always as the file stores them, and aligned.
class Unpacking {
 public:
  // The valid range of a coordinate is ignored, since each of its values names a place.
  static absl::StatusOr<Unpacking> Of(const Variable& variable, bool is_coordinate);

  // What one value is given as. An integer that is not packed stays one.
  BaseType scalar_type() const { return is_packed_ ? real_type_ : stored_; }
  // What an array is given as. Integers become reals if the variable declares missing values.
  BaseType array_type() const { return declares_missing_ ? real_type_ : scalar_type(); }

  // Nothing if it is missing.
  std::optional<long double> ValueAt(const void* cells, size_t index) const;
  // How far storing `value` may have moved it.
  double ErrorOf(long double value) const;

  // What an array's type could not express.
  enum class Loss : uint8_t { kNone, kRounded, kUnwritten };
  // Writes `count` elements of array_type(), with NaN for those that are missing.
  Loss Unpack(const void* cells, size_t count, void* out) const;

 private:
  struct Range {
    long double least = -std::numeric_limits<long double>::infinity();
    long double greatest = std::numeric_limits<long double>::infinity();
  };

  void ReadMissing(const Variable& variable, bool is_coordinate);
  template <typename Stored, typename Real>
  Loss UnpackAs(const Stored* cells, size_t count, Real* out) const;

  BaseType stored_ = BaseType::kNone;
  BaseType real_type_ = BaseType::kDouble;
  bool is_packed_ = false;
  double scale_ = 1;
  double offset_ = 0;
  bool declares_missing_ = false;
  std::vector<long double> missing_;  // Each is a value of `stored_`.
  Range valid_stored_;
  Range valid_unpacked_;
};

}  // namespace dquob::cli::netcdf

#endif  // DQUOB_CLI_NETCDF_NUMBERS_H_
