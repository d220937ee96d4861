// The flags that settle how an input is read.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "base/status.h"
#include "schemas/formats/text/encoding.h"
#include "schemas/formats/text/reader.h"
#include "schemas/model.h"

namespace dquob {
namespace {

constexpr std::array<ReadFlag, 11> kFlags = {{
    {"type", "COLUMN:TYPE",
     "The type of one column: bool, long, double, string, timestamp, date, or any other scalar",
     /*repeats=*/true},
    {"input-format", "csv|json|binary", "The input's format"},
    {"encoding", "ENCODING", "The encoding of its text: any that iconv --list shows"},
    {"delimiter", "CHAR|tab|space", "What separates CSV cells"},
    {"escape", "CHAR|backslash", "What comes before a quote or delimiter that is part of a cell"},
    {"comment", "MARK|none", "What starts the lines of CSV that are comments"},
    {"decimal", "point|comma", "The decimal mark of CSV numbers"},
    {"date-order", "dmy|mdy|ymd", "The order of day, month and year in 01/02/24"},
    {"header", "LINE|none", "The line, from 1, that names the CSV columns"},
    {"lines", "FIRST|FIRST-LAST",
     "The lines, from 1, that hold the rows of CSV, without the header"},
    {"extra-fields", "error|ignore", "What to do with columns and keys that its schema lacks"},
}};

// Stores `value` if `matches`, which it returns.
template <typename Member, typename Value>
bool SetIf(bool matches, Member& member, const Value& value) {
  if (matches) member = value;
  return matches;
}

bool SetFormat(std::string_view word, InputFormat& format) {
  return SetIf(word == "csv" || word == "tsv", format, InputFormat::kCsv) ||
         SetIf(word == "json" || word == "jsonl", format, InputFormat::kJson) ||
         SetIf(word == "binary", format, InputFormat::kBinary);
}

bool SetDelimiter(std::string_view word, ReadOptions& options) {
  if (word.size() == 1) {
    const auto c = static_cast<unsigned char>(word[0]);
    return SetIf(c == '\t' || c == ' ' || (absl::ascii_ispunct(c) && c != '"'), options.delimiter,
                 word[0]);
  }
  return SetIf(word == "tab" || word == "\\t", options.delimiter, '\t') ||
         SetIf(word == "space", options.delimiter, ' ') ||
         SetIf(word == "comma", options.delimiter, ',') ||
         SetIf(word == "semicolon", options.delimiter, ';');
}

bool SetEscape(std::string_view word, ReadOptions& options) {
  if (word == "backslash") word = "\\";
  if (word.size() != 1) return false;
  return SetIf(absl::ascii_ispunct(word[0]) && word[0] != '"', options.escape, word[0]);
}

bool ParseLine(std::string_view word, uint64_t& line) {
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, line);
  return error == std::errc() && stop == end;
}

bool SetHeader(std::string_view word, ReadOptions& options) {
  uint64_t line = 0;
  const bool is_valid = word == "none" || ParseLine(word, line);
  return SetIf(is_valid, options.header_line, line);
}

bool SetLines(std::string_view word, ReadOptions& options) {
  const size_t dash = std::min(word.find('-'), word.size());
  const std::string_view last = word.substr(std::min(dash + 1, word.size()));
  LineRange lines;
  return ParseLine(word.substr(0, dash), lines.first) &&
         (last.empty() || ParseLine(last, lines.last)) &&
         SetIf(lines.first >= 1 && lines.first <= lines.last, options.data_lines, lines);
}

// As a schema spells it, or "timestamp" or "date"; in brackets for a vector.
absl::StatusOr<Type> ParseColumnType(std::string_view word) {
  const bool vector = word.starts_with('[') && word.ends_with(']');
  if (vector) word = word.substr(1, word.size() - 2);
  std::vector<Type> types = {{.base = BaseType::kInt64, .timestamp = true},
                             {.base = BaseType::kInt64, .timestamp = true, .days = true}};
  std::vector<std::string> names = {"timestamp", "date"};
  for (auto base = BaseType::kBool; base <= BaseType::kString;
       base = static_cast<BaseType>(static_cast<int>(base) + 1)) {
    names.push_back(TypeName({}, types.emplace_back(Type{.base = base})));
  }
  const std::optional<size_t> index = FindName(word, names);
  if (!index) {
    return Invalid("--type: there is no type '", word, "' among ", absl::StrJoin(names, ", "));
  }
  const Type& type = types[*index];
  if (!vector) return type;
  return Type{.base = BaseType::kVector,
              .element = type.base,
              .timestamp = type.timestamp,
              .days = type.days};
}

absl::Status AddColumnType(std::string_view column, std::string_view name, ReadOptions& options) {
  DQUOB_ASSIGN_OR_RETURN(const Type type, ParseColumnType(name));
  if (std::ranges::count(options.types, column, &ColumnType::column) > 0) {
    return Invalid("--type is given twice for the column '", column, "'");
  }
  options.types.push_back({std::string(column), type});
  return absl::OkStatus();
}

bool Set(std::string_view flag, std::string_view value, ReadOptions& options) {
  const std::string word = absl::AsciiStrToLower(ToAbsl(value));
  if (flag == "input-format") return SetFormat(word, options.format);
  if (flag == "encoding") return SetIf(reading::IsEncoding(word), options.encoding, word);
  if (flag == "delimiter") return SetDelimiter(word, options);
  if (flag == "escape") return SetEscape(word, options);
  if (flag == "header") return SetHeader(word, options);
  if (flag == "lines") return SetLines(word, options);
  if (flag == "comment") {
    return SetIf(!word.empty() && word.find_first_of(" \t\r\n") == std::string::npos,
                 options.comment, std::string(word == "none" ? "" : value));
  }
  if (flag == "extra-fields") {
    return SetIf(word == "error" || word == "ignore", options.ignore_extra_fields,
                 word == "ignore");
  }
  if (flag == "decimal") {
    return SetIf(word == "point" || word == ".", options.decimal_mark, '.') ||
           SetIf(word == "comma" || word == ",", options.decimal_mark, ',');
  }
  return flag == "date-order" &&
         (SetIf(word == "dmy", options.date_order, DateOrder::kDayFirst) ||
          SetIf(word == "mdy", options.date_order, DateOrder::kMonthFirst) ||
          SetIf(word == "ymd", options.date_order, DateOrder::kYearFirst));
}

}  // namespace

std::span<const ReadFlag> ReadFlags() { return kFlags; }

absl::Status SetReadOption(std::string_view flag, std::string_view value, ReadOptions& options) {
  for (const ReadFlag& known : kFlags) {
    if (known.name != flag) continue;
    if (const size_t colon = value.rfind(':'); flag == "type" && colon != std::string_view::npos) {
      return AddColumnType(value.substr(0, colon), value.substr(colon + 1), options);
    }
    if (Set(flag, value, options)) return absl::OkStatus();
    return Invalid("--", flag, " takes ", known.values, ", not '", value, "'",
                   flag == "encoding" ? "; iconv --list shows the names" : "");
  }
  return Invalid("inputs have no option --", flag);
}

}  // namespace dquob
