// What the CF conventions say of the parts that a file's variables play.
#ifndef DQUOB_CLI_NETCDF_CONVENTIONS_H_
#define DQUOB_CLI_NETCDF_CONVENTIONS_H_

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "cli/netcdf/file.h"

namespace dquob::cli::netcdf {

using Warner = std::function<void(const std::string& message)>;

struct TimeAxis {
  size_t dimension = 0;
  const Variable* variable = nullptr;  // Null if none gives dates along it.
};

class Conventions {
 public:
  // `contents` must outlive this.
  explicit Conventions(const Contents& contents);

  // Whether it labels the positions along a dimension, whose name it has.
  bool IsCoordinate(const Variable& variable) const;
  // The other variables that say where its values lie, such as a curved grid's latitudes.
  std::vector<const Variable*> AuxiliariesOf(const Variable& variable) const;
  // Its `units` or `calendar`. Bounds that have none take that of the variable that they bound.
  std::string Inherited(const Variable& variable, std::string_view attribute) const;

  // The dimension named `along`, or if that is empty the one that is most evidently time.
  absl::StatusOr<TimeAxis> FindTime(const std::string& along, const Warner& warn) const;

  // The variables of these names with their coordinates and the time, in the file's order. With no
  // names, all of them.
  absl::StatusOr<std::vector<const Variable*>> Select(const std::vector<std::string>& names,
                                                      const TimeAxis& time) const;

 private:
  const Variable* Named(const std::string& name) const;
  const Variable* ReferredTo(const Variable& from, std::string_view name) const;
  int Evidence(const TimeAxis& axis) const;

  const Contents& contents_;
  absl::flat_hash_map<std::string, const Variable*> by_name_;
  absl::flat_hash_map<const Variable*, const Variable*> bounded_;
};

}  // namespace dquob::cli::netcdf

#endif  // DQUOB_CLI_NETCDF_CONVENTIONS_H_
