// One variable, as fields of each event.
#ifndef DQUOB_CLI_NETCDF_COLUMN_H_
#define DQUOB_CLI_NETCDF_COLUMN_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/netcdf/conventions.h"
#include "cli/netcdf/file.h"
#include "cli/netcdf/numbers.h"
#include "cli/netcdf/slabs.h"
#include "cli/netcdf/time_units.h"
#include "schemas/builder.h"
#include "schemas/model.h"

namespace dquob::cli::netcdf {

// What the columns of one file share. It must outlive them.
struct Source {
  File& file;
  const Conventions& conventions;
  TimeAxis time;
  size_t steps = 0;
  Warner warn;
  // Called as steps are read, with their bytes. An error stops the reading.
  std::function<absl::Status(size_t step, uint64_t bytes)> on_read;
};

// Call its methods in the order given.
class Column {
 public:
  static absl::StatusOr<Column> Of(const Variable& variable, const Source& source);

  const Variable& variable() const { return *variable_; }
  Slabs& slabs() { return slabs_; }
  // About what it adds to an event.
  uint64_t event_bytes() const;

  // Reads a variable of times through. It stays numbers, with a warning, unless each fits.
  absl::Status SurveyTimes();
  bool is_timestamp() const { return is_timestamp_; }
  // How far a time falls behind the greatest before it.
  int64_t disorder_ns() const { return disorder_ns_; }

  // The fields that describe it, by what they add to its name.
  std::vector<std::string> Suffixes() const;
  // `auxiliaries` are the fields of its auxiliary coordinates.
  void AddFields(const std::string& name, std::vector<std::string> auxiliaries, Object& table);

  // Adds its fields to the builder's open table, whose type has those of `table`.
  absl::Status Write(size_t step, const Object& table, Builder& builder);

 private:
  Column(const Variable& variable, const Source& source);

  bool is_text() const { return variable_->is_characters || variable_->type == BaseType::kString; }
  bool is_array() const { return !slabs_.shape().empty(); }
  bool has_shape() const { return is_array() && !is_coordinate_; }
  bool has_label() const;
  std::optional<long double> ElapsedAt(const void* cells, size_t index) const;
  std::optional<Label> LabelAt(const void* cells, size_t index) const;
  int64_t TimeAt(const void* cells, size_t index) const;
  void WriteScalar(const void* cells, const Field& field, Builder& builder) const;
  Ref WriteArray(const void* cells, const Field& field, Builder& builder);

  const Variable* variable_;
  const Source* source_;
  bool is_coordinate_;
  Slabs slabs_;
  Unpacking unpacking_;
  std::optional<TimeUnits> units_;
  bool is_timestamp_ = false;
  int64_t disorder_ns_ = 0;
  size_t first_field_ = 0;
  std::vector<std::string> axis_names_;
  std::vector<std::string> auxiliaries_;
  bool has_warned_ = false;
};

}  // namespace dquob::cli::netcdf

#endif  // DQUOB_CLI_NETCDF_COLUMN_H_
