// Reads a variable one step at a time.
#ifndef DQUOB_CLI_NETCDF_SLABS_H_
#define DQUOB_CLI_NETCDF_SLABS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/netcdf/file.h"

namespace dquob::cli::netcdf {

// A variable that lacks the stepped dimension is read once, and is the same at each step.
class Slabs {
 public:
  // `file` and `variable` must outlive this. Nothing is read or allocated yet.
  Slabs(File& file, const Variable& variable, size_t stepped_dimension);

  bool varies() const { return axis_.has_value(); }
  // Of one step. The last dimension of characters is not among them, being the strings' length.
  const std::vector<size_t>& dimensions() const { return dimensions_; }
  const std::vector<int64_t>& shape() const { return shape_; }
  uint64_t count() const { return count_; }
  uint64_t step_bytes() const { return step_bytes_; }

  // Lets small steps be read several at a time, up to that many bytes.
  void ReadAhead(size_t bytes);
  // A chunk that spans several steps would be unpacked for each, unless all those of a step are
  // kept. This keeps them if they fit in `budget`, which it reduces, and says whether they did.
  absl::StatusOr<bool> KeepChunks(uint64_t& budget);

  // These are valid until the next call.
  absl::StatusOr<const void*> Cells(size_t step);
  absl::StatusOr<std::span<const std::string>> Strings(size_t step);

 private:
  Box BoxOf(size_t first, size_t steps) const;

  File* file_;
  const Variable* variable_;
  std::optional<size_t> axis_;
  std::vector<size_t> lengths_;  // Of each of the variable's axes.
  std::vector<size_t> dimensions_;
  std::vector<int64_t> shape_;
  uint64_t count_ = 1;
  uint64_t step_bytes_ = 0;
  uint64_t rows_ = 1;  // The product of the lengths before `axis_`.
  size_t steps_per_read_ = 1;

  size_t first_held_ = 0;
  size_t steps_held_ = 0;
  std::vector<char> held_;
  std::vector<char> gathered_;
  std::vector<std::string> strings_;
};

}  // namespace dquob::cli::netcdf

#endif  // DQUOB_CLI_NETCDF_SLABS_H_
