#include "cli/io/format.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "base/status.h"
#include "base/utf8.h"
#include "schemas/formats/text/escape.h"
#include "schemas/number_text.h"

namespace dquob::cli {

std::string PrintableLines(std::string_view text) {
  std::string out;
  while (true) {
    const size_t end = text.find_first_of("\n\t");
    AppendPrintable(text.substr(0, end), out);
    if (end == std::string_view::npos) return out;
    out += text[end];
    text.remove_prefix(end + 1);
  }
}

std::string OneLine(std::string_view text) {
  return absl::StrJoin(absl::StrSplit(ToAbsl(text), absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty()),
                       " ");
}

std::string Indented(std::string_view text, size_t spaces) {
  std::string out;
  const absl::string_view lines = absl::StripTrailingAsciiWhitespace(ToAbsl(text));
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    out += Cat(std::string(line.empty() ? 0 : spaces, ' '), line, "\n");
  }
  return out;
}

std::string FormatCount(uint64_t count) {
  std::string digits = Cat(count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string Counted(uint64_t count, std::string_view noun) {
  return Cat(FormatCount(count), " ", noun, count == 1 ? "" : "s");
}

std::string FormatTable(std::string_view alignment, std::vector<std::vector<std::string>> rows) {
  std::vector<size_t> widths(alignment.size());
  for (std::vector<std::string>& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      row[column] = Printable(row[column]);
      widths[column] = std::max(widths[column], WidthOf(row[column]));
    }
  }
  std::string out;
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string& cell = row[column];
      const std::string padding(widths[column] - WidthOf(cell), ' ');
      line += alignment[column] == '>' ? Cat(padding, cell, "  ") : Cat(cell, padding, "  ");
    }
    out += Cat(absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return out;
}

JsonObject& JsonObject::Text(std::string_view key, std::string_view value) {
  std::string json;
  AppendJsonString(value, json);
  return Add(key, json);
}

JsonObject& JsonObject::Count(std::string_view key, uint64_t value) { return Add(key, Cat(value)); }

JsonObject& JsonObject::Number(std::string_view key, double value) {
  return std::isfinite(value) ? Add(key, FormatDouble(value)) : Text(key, FormatDouble(value));
}

JsonObject& JsonObject::Flag(std::string_view key, bool value) {
  return Add(key, value ? "true" : "false");
}

JsonObject& JsonObject::Null(std::string_view key) { return Add(key, "null"); }

JsonObject& JsonObject::List(std::string_view key, const std::vector<JsonObject>& values) {
  std::string elements;
  for (const JsonObject& value : values) {
    elements += Cat(elements.empty() ? "" : ",", value.ToString());
  }
  return Add(key, Cat("[", elements, "]"));
}

std::string JsonObject::ToString() const { return Cat("{", members_, "}"); }

JsonObject& JsonObject::Add(std::string_view key, std::string_view json) {
  if (!members_.empty()) members_ += ',';
  AppendJsonString(key, members_);
  members_ += Cat(":", json);
  return *this;
}

}  // namespace dquob::cli
