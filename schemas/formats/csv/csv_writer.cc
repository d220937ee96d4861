#include "schemas/formats/csv/csv_writer.h"

#include <algorithm>

#include "schemas/formats/json/json_writer.h"
#include "schemas/formats/text/escape.h"
#include "schemas/formats/text/formula.h"
#include "schemas/model.h"
#include "schemas/shape_fields.h"

namespace dquob {
namespace {

// Where the separator is taken to be a semicolon or a tab, those would start a cell of their own.
bool NeedsQuotes(std::string_view text) {
  const auto is_special = [](char c) {
    return c == ',' || c == '"' || c == '\n' || c == '\r' || c == ';' || c == '\t';
  };
  return text.empty() || text.front() == ' ' || text.back() == ' ' || text.front() == '#' ||
         std::any_of(text.begin(), text.end(), is_special);
}

}  // namespace

void CsvWriter::Write(Bytes record, std::string& out) {
  WriteHeaderOnce(out);
  const SchemaModel& model = ModelOf(schema_);
  const View root = RootView(model, record);
  const size_t start = out.size();
  bool first = true;
  for (const Field& field : model.root_table().fields) {
    if (!IsShown(field)) continue;
    if (!std::exchange(first, false)) out += ',';
    WriteCell(FieldView(model, root, field), out);
  }
  // Readers skip a blank line, so a lone NULL is written as Python's csv module writes it.
  out += out.size() == start ? "\"\"\n" : "\n";
}

void CsvWriter::WriteHeaderOnce(std::string& out) {
  if (std::exchange(has_header_, true)) return;
  bool first = true;
  for (const Field& field : ModelOf(schema_).root_table().fields) {
    if (!IsShown(field)) continue;
    if (!std::exchange(first, false)) out += ',';
    WriteText(field.name, out);
  }
  out += '\n';
}

void CsvWriter::WriteCell(const View& value, std::string& out) {
  if (value.is_null()) return;
  if (value.type.base == BaseType::kString) return WriteText(value.string(), out);
  raw_.clear();
  if (!IsScalar(value.type.base)) {
    AppendJson(ModelOf(schema_), value, raw_);
  } else if (!AppendScalar(ModelOf(schema_), value, raw_)) {
    out += raw_;
    return;
  }
  WriteText(raw_, out);
}

void CsvWriter::WriteText(std::string_view text, std::string& out) {
  clean_.clear();
  if (options_.guard_formulas && LooksLikeFormula(text)) clean_ += '\'';
  (options_.to_terminal ? AppendPrintable : AppendValidUtf8)(text, clean_);
  if (!NeedsQuotes(clean_)) {
    out += clean_;
    return;
  }
  out += '"';
  for (const char c : clean_) {
    if (c == '"') out += '"';
    out += c;
  }
  out += '"';
}

}  // namespace dquob
