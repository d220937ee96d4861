#include "cli/netcdf/column.h"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "base/status.h"
#include "cli/netcdf/saturating.h"
#include "schemas/timestamp.h"

namespace dquob::cli::netcdf {
namespace {

Ref WriteStrings(std::span<const std::string> strings, Builder& builder) {
  std::vector<Ref> refs;
  refs.reserve(strings.size());
  for (const std::string& text : strings) refs.push_back(builder.String(text));
  return builder.RefVector(refs);
}

Type VectorOf(BaseType element) { return {.base = BaseType::kVector, .element = element}; }

}  // namespace

Column::Column(const Variable& variable, const Source& source)
    : variable_(&variable),
      source_(&source),
      is_coordinate_(source.conventions.IsCoordinate(variable)),
      slabs_(source.file, variable, source.time.dimension) {}

absl::StatusOr<Column> Column::Of(const Variable& variable, const Source& source) {
  Column column(variable, source);
  if (column.is_text()) return column;
  DQUOB_ASSIGN_OR_RETURN(column.unpacking_, Unpacking::Of(variable, column.is_coordinate_));
  const std::string units = source.conventions.Inherited(variable, "units");
  if (!TimeUnits::AreMeant(units)) return column;
  const auto parsed = TimeUnits::Parse(units, source.conventions.Inherited(variable, "calendar"));
  if (parsed.ok()) {
    column.units_ = *parsed;
  } else {
    source.warn(Cat("'", variable.name, "' stays a number: ", parsed.status().message()));
  }
  return column;
}

uint64_t Column::event_bytes() const {
  const size_t cell = is_text() || units_ ? sizeof(int64_t) : ScalarSize(unpacking_.array_type());
  return std::max(slabs_.step_bytes(), Product(slabs_.count(), cell));
}

std::optional<long double> Column::ElapsedAt(const void* cells, size_t index) const {
  const std::optional<long double> value = unpacking_.ValueAt(cells, index);
  // xarray stores NaT as the least integer, and declares no fill value for it.
  return value == kNotATime ? std::nullopt : value;
}

std::optional<Label> Column::LabelAt(const void* cells, size_t index) const {
  const std::optional<long double> value = ElapsedAt(cells, index);
  return value ? units_->LabelOf(*value, unpacking_.ErrorOf(*value)) : std::nullopt;
}

int64_t Column::TimeAt(const void* cells, size_t index) const {
  const std::optional<Label> label = LabelAt(cells, index);
  return label ? TimestampOf(*label).value_or(kNotATime) : kNotATime;
}

absl::Status Column::SurveyTimes() {
  if (!units_) return absl::OkStatus();
  std::optional<Label> unreal;
  int64_t greatest = INT64_MIN;
  for (size_t step = 0; step < (slabs_.varies() ? source_->steps : 1); ++step) {
    DQUOB_ASSIGN_OR_RETURN(const void* cells, slabs_.Cells(step));
    DQUOB_RETURN_IF_ERROR(source_->on_read(step, slabs_.step_bytes()));
    for (size_t i = 0; i < slabs_.count(); ++i) {
      const std::optional<long double> value = ElapsedAt(cells, i);
      if (!value) continue;
      const std::optional<Label> label = LabelAt(cells, i);
      const std::optional<int64_t> time = label ? TimestampOf(*label) : std::nullopt;
      if (!time) {
        source_->warn(Cat("'", variable_->name, "' stays a number: it holds ",
                          label ? FormatLabel(*label) : Cat(static_cast<double>(*value)),
                          ", and a timestamp is a date from 1678 to 2261"));
        return absl::OkStatus();
      }
      if (!unreal && !IsRealDate(*label)) unreal = label;
      greatest = std::max(greatest, *time);
      const uint64_t behind = static_cast<uint64_t>(greatest) - static_cast<uint64_t>(*time);
      disorder_ns_ = static_cast<int64_t>(std::clamp<uint64_t>(behind, disorder_ns_, INT64_MAX));
    }
  }
  is_timestamp_ = true;
  if (unreal) {
    source_->warn(Cat("'", variable_->name, "' holds dates that the real calendar lacks, such as ",
                      FormatLabel(*unreal), ". Each is placed in the last millisecond of its month",
                      has_label() ? Cat("; '", variable_->name, "_label' has it as written") : ""));
  }
  return absl::OkStatus();
}

bool Column::has_label() const {
  return variable_ == source_->time.variable && units_ &&
         (!is_timestamp_ || HasUnrealDates(units_->calendar()));
}

std::vector<std::string> Column::Suffixes() const {
  if (has_label()) return {"_label"};
  std::vector<std::string> suffixes;
  if (has_shape()) suffixes = {"_shape", "_dims"};
  if (!source_->conventions.AuxiliariesOf(*variable_).empty()) suffixes.emplace_back("_coords");
  return suffixes;
}

void Column::AddFields(const std::string& name, std::vector<std::string> auxiliaries,
                       Object& table) {
  first_field_ = table.fields.size();
  auxiliaries_ = std::move(auxiliaries);
  for (const size_t dimension : slabs_.dimensions()) {
    axis_names_.push_back(source_->file.contents().dimensions[dimension].name);
  }
  BaseType base = is_array() ? unpacking_.array_type() : unpacking_.scalar_type();
  if (is_text()) base = BaseType::kString;
  if (is_timestamp_) base = BaseType::kInt64;
  Field field = {.name = name, .type = is_array() ? VectorOf(base) : Type{.base = base}};
  field.type.timestamp = is_timestamp_;
  field.optional = IsInteger(field.type.base);
  field.no_default = IsReal(field.type.base);
  AppendField(table, std::move(field));
  for (const std::string& suffix : Suffixes()) {
    Type type = VectorOf(suffix == "_shape" ? BaseType::kInt64 : BaseType::kString);
    if (suffix == "_label") type = {.base = BaseType::kString};
    AppendField(table, {.name = name + suffix, .type = type});
  }
}

void Column::WriteScalar(const void* cells, const Field& field, Builder& builder) const {
  if (is_timestamp_) {
    const int64_t time = TimeAt(cells, 0);
    if (time != kNotATime) builder.AddInteger(field, time);
    return;
  }
  const std::optional<long double> value = unpacking_.ValueAt(cells, 0);
  if (IsReal(field.type.base)) {
    builder.AddReal(field,
                    value ? static_cast<double>(*value) : std::numeric_limits<double>::quiet_NaN());
  } else if (value) {
    builder.AddInteger(field, *value < 0 ? static_cast<int64_t>(*value)
                                         : static_cast<int64_t>(static_cast<uint64_t>(*value)));
  }
}

Ref Column::WriteArray(const void* cells, const Field& field, Builder& builder) {
  const size_t size = ScalarSize(field.type.element);
  const Builder::Space space = builder.UninitializedVector(slabs_.count(), size, size);
  if (slabs_.count() == 0) return space.ref;
  if (is_timestamp_) {
    for (size_t i = 0; i < slabs_.count(); ++i) {
      StoreInteger(BaseType::kInt64, TimeAt(cells, i), space.data + i * size);
    }
    return space.ref;
  }
  const Unpacking::Loss loss = unpacking_.Unpack(cells, slabs_.count(), space.data);
  if (loss != Unpacking::Loss::kNone && !std::exchange(has_warned_, true)) {
    source_->warn(Cat("'", variable_->name, "' ",
                      loss == Unpacking::Loss::kRounded
                          ? "is read as doubles, for NaN to mark what is missing, and some of its "
                            "integers are rounded"
                          : "holds NetCDF's default fill value, which stays an integer because the "
                            "variable declares no _FillValue"));
  }
  return space.ref;
}

absl::Status Column::Write(size_t step, const Object& table, Builder& builder) {
  const Field* field = &table.fields[first_field_];
  if (is_text()) {
    DQUOB_ASSIGN_OR_RETURN(const std::span<const std::string> strings, slabs_.Strings(step));
    builder.AddRef(field->offset,
                   is_array() ? WriteStrings(strings, builder) : builder.String(strings[0]));
  } else {
    DQUOB_ASSIGN_OR_RETURN(const void* cells, slabs_.Cells(step));
    is_array() ? builder.AddRef(field->offset, WriteArray(cells, *field, builder))
               : WriteScalar(cells, *field, builder);
    if (has_label()) {
      const std::optional<Label> label = LabelAt(cells, 0);
      if (label) builder.AddRef(field[1].offset, builder.String(FormatLabel(*label)));
      return absl::OkStatus();
    }
  }
  if (has_shape()) {
    const std::vector<int64_t>& shape = slabs_.shape();
    builder.AddRef((++field)->offset,
                   builder.Vector(shape.data(), shape.size(), sizeof(int64_t), sizeof(int64_t)));
    builder.AddRef((++field)->offset, WriteStrings(axis_names_, builder));
  }
  if (!auxiliaries_.empty()) builder.AddRef(field[1].offset, WriteStrings(auxiliaries_, builder));
  return absl::OkStatus();
}

}  // namespace dquob::cli::netcdf
