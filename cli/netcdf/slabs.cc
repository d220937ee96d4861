#include "cli/netcdf/slabs.h"

#include <algorithm>
#include <string_view>

#include "base/status.h"
#include "cli/netcdf/saturating.h"

namespace dquob::cli::netcdf {
namespace {

size_t CellBytes(const Variable& variable) {
  return variable.type == BaseType::kString ? sizeof(std::string) : ScalarSize(variable.type);
}

}  // namespace

Slabs::Slabs(File& file, const Variable& variable, size_t stepped_dimension)
    : file_(&file), variable_(&variable), step_bytes_(CellBytes(variable)) {
  for (size_t axis = 0; axis < variable.dimensions.size(); ++axis) {
    const size_t dimension = variable.dimensions[axis];
    const size_t length = lengths_.emplace_back(file.contents().dimensions[dimension].length);
    if (dimension == stepped_dimension && !axis_) {
      axis_ = axis;
      rows_ = count_;
      continue;
    }
    step_bytes_ = Product(step_bytes_, length);
    if (variable.is_characters && axis + 1 == variable.dimensions.size()) continue;
    dimensions_.push_back(dimension);
    shape_.push_back(static_cast<int64_t>(length));
    count_ = Product(count_, length);
  }
}

void Slabs::ReadAhead(size_t bytes) {
  steps_per_read_ = std::max<uint64_t>(bytes / std::max<uint64_t>(step_bytes_, 1), 1);
}

absl::StatusOr<bool> Slabs::KeepChunks(uint64_t& budget) {
  const std::vector<size_t>& chunk = variable_->chunk;
  if (chunk.empty()) return true;
  uint64_t chunks = 1;
  uint64_t bytes = CellBytes(*variable_);
  for (size_t axis = 0; axis < chunk.size(); ++axis) {
    if (axis != axis_) chunks = Product(chunks, Sum(lengths_[axis], chunk[axis] - 1) / chunk[axis]);
    bytes = Product(bytes, chunk[axis]);
  }
  const bool is_reread = axis_ && chunk[*axis_] > 1 && lengths_[*axis_] > steps_per_read_;
  bytes = is_reread ? Product(bytes, chunks) : 0;
  if (bytes > budget) return false;
  budget -= bytes;
  // The library takes 0 to mean its default, which is megabytes for each variable.
  DQUOB_RETURN_IF_ERROR(file_->CacheChunks(*variable_, bytes + 1, is_reread ? chunks : 0));
  return true;
}

Box Slabs::BoxOf(size_t first, size_t steps) const {
  Box box = {std::vector<size_t>(lengths_.size()), lengths_};
  if (axis_) {
    box.start[*axis_] = first;
    box.count[*axis_] = steps;
  }
  return box;
}

absl::StatusOr<const void*> Slabs::Cells(size_t step) {
  if (step_bytes_ == 0) return "";
  if (!axis_) step = 0;
  if (step < first_held_ || step - first_held_ >= steps_held_) {
    const size_t steps = axis_ ? std::min(steps_per_read_, lengths_[*axis_] - step) : 1;
    steps_held_ = 0;
    held_.resize(steps * step_bytes_);
    DQUOB_RETURN_IF_ERROR(file_->Read(*variable_, BoxOf(step, steps), held_.data()));
    first_held_ = step;
    steps_held_ = steps;
  }
  const size_t row_bytes = step_bytes_ / rows_;
  const char* first = held_.data() + (step - first_held_) * row_bytes;
  if (rows_ == 1 || steps_held_ == 1) return first;
  gathered_.resize(step_bytes_);
  for (size_t row = 0; row < rows_; ++row) {
    std::copy_n(first + row * steps_held_ * row_bytes, row_bytes, &gathered_[row * row_bytes]);
  }
  return gathered_.data();
}

absl::StatusOr<std::span<const std::string>> Slabs::Strings(size_t step) {
  if (count_ == 0 || (!axis_ && !strings_.empty())) return strings_;
  strings_.resize(count_);
  if (!variable_->is_characters) {
    DQUOB_RETURN_IF_ERROR(file_->ReadStrings(*variable_, BoxOf(step, 1), strings_));
    return strings_;
  }
  DQUOB_ASSIGN_OR_RETURN(const void* cells, Cells(step));
  const size_t width = step_bytes_ / count_;
  for (size_t i = 0; i < count_; ++i) {
    // C pads with NULs, and Fortran with blanks.
    std::string_view text(static_cast<const char*>(cells) + i * width, width);
    text = text.substr(0, text.find('\0'));
    strings_[i] = text.substr(0, text.find_last_not_of(' ') + 1);
  }
  return strings_;
}

}  // namespace dquob::cli::netcdf
