#include "schemas/formats/table/table_writer.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/utf8.h"
#include "schemas/formats/json/json_writer.h"
#include "schemas/formats/text/escape.h"
#include "schemas/shape_fields.h"
#include "schemas/view.h"

namespace dquob {
namespace {

constexpr size_t kMaxHeldRows = 200;
constexpr size_t kMaxCellWidth = 120;
constexpr size_t kMaxCellBytes = 4 * kMaxCellWidth;
constexpr size_t kGap = 2;
constexpr std::string_view kEllipsis = "...";

}  // namespace

TableWriter::TableWriter(Schema schema) : schema_(std::move(schema)) {
  for (const Field& field : ModelOf(schema_).root_table().fields) {
    if (!IsShown(field)) continue;
    const Type& type = field.type;
    header_.push_back(MakeCell(field.name));
    columns_.push_back({
        .field = &field,
        .is_number =
            (IsInteger(type.base) || IsReal(type.base)) && type.index < 0 && !type.timestamp,
        .width = header_.back().width,
    });
  }
}

TableWriter::Cell TableWriter::MakeCell(std::string_view text) {
  Cell cell{.text = Printable(text.substr(0, kMaxCellBytes))};
  // The longest start of the text that leaves room for the ellipsis.
  size_t short_bytes = 0;
  size_t short_width = 0;
  for (std::string_view rest = cell.text; !rest.empty();) {
    cell.width += WidthOf(PopFront(rest));
    if (cell.width + kEllipsis.size() > kMaxCellWidth) continue;
    short_bytes = cell.text.size() - rest.size();
    short_width = cell.width;
  }
  if (cell.width > kMaxCellWidth || text.size() > kMaxCellBytes) {
    cell.text.replace(short_bytes, std::string::npos, kEllipsis);
    cell.width = short_width + kEllipsis.size();
  }
  return cell;
}

void TableWriter::Write(Bytes record, std::string& out) {
  const SchemaModel& model = ModelOf(schema_);
  const View root = RootView(model, record);
  std::string text;
  for (Column& column : columns_) {
    const View value = FieldView(model, root, *column.field);
    text.clear();
    if (!value.is_null() && value.type.base == BaseType::kString) {
      text = value.string().substr(0, kMaxCellBytes + 1);
    } else if (!value.is_null() && IsScalar(value.type.base)) {
      AppendScalar(model, value, text);
    } else {
      AppendAbbreviatedJson(model, value, kMaxCellWidth / 2, text);
    }
    const size_t width = held_.emplace_back(MakeCell(text)).width;
    if (width > column.width) {
      // Once rows are on the screen, some room to spare makes the next new header less likely.
      column.width = has_header_ ? std::min(width + width / 4, kMaxCellWidth) : width;
      header_is_due_ = true;
    }
  }
  if (held_.size() >= kMaxHeldRows * columns_.size()) Flush(out);
}

void TableWriter::Flush(std::string& out) {
  if (held_.empty()) return;
  if (header_is_due_) WriteHeader(out);
  for (size_t i = 0; i < held_.size(); i += columns_.size()) {
    WriteRow(std::span(held_).subspan(i, columns_.size()), out);
  }
  held_.clear();
}

void TableWriter::Finish(std::string& out) {
  Flush(out);
  if (!has_header_) WriteHeader(out);
}

void TableWriter::WriteHeader(std::string& out) {
  if (has_header_) out += '\n';
  WriteRow(header_, out);
  std::vector<Cell> rule;
  rule.reserve(columns_.size());
  for (const Column& column : columns_)
    rule.push_back({std::string(column.width, '-'), column.width});
  WriteRow(rule, out);
  has_header_ = true;
  header_is_due_ = false;
}

void TableWriter::WriteRow(std::span<const Cell> cells, std::string& out) const {
  size_t spaces = 0;  // Owed before the next text, so that no line ends in padding.
  for (size_t i = 0; i < cells.size(); ++i) {
    const size_t padding = columns_[i].width - cells[i].width;
    if (columns_[i].is_number) spaces += padding;
    if (!cells[i].text.empty()) out.append(std::exchange(spaces, 0), ' ').append(cells[i].text);
    spaces += kGap + (columns_[i].is_number ? 0 : padding);
  }
  out += '\n';
}

}  // namespace dquob
