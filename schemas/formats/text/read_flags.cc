// The flags that settle how an input is read.
#include <array>
#include <charconv>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "schemas/formats/text/reader.h"

namespace dquob {
namespace {

constexpr std::array<ReadFlag, 7> kFlags = {{
    {"input-format", "csv|json|binary", "The input's format"},
    {"encoding", "utf-8|utf-16le|utf-16be|windows-1252", "The encoding of its text"},
    {"delimiter", "CHAR|tab|space", "What separates CSV cells"},
    {"decimal", "point|comma", "The decimal mark of CSV numbers"},
    {"date-order", "dmy|mdy", "Whether 01/02/2024 gives the day or the month first"},
    {"header", "LINE|none", "The line, from 1, that names the CSV columns"},
    {"extra-fields", "error|ignore", "What to do with columns and keys that its schema lacks"},
}};

// Stores `value` if `matches`, which it returns.
template <typename Member, typename Value>
bool SetIf(bool matches, Member& member, Value value) {
  if (matches) member = value;
  return matches;
}

bool SetFormat(std::string_view word, InputFormat& format) {
  return SetIf(word == "csv" || word == "tsv", format, InputFormat::kCsv) ||
         SetIf(word == "json" || word == "jsonl", format, InputFormat::kJson) ||
         SetIf(word == "binary", format, InputFormat::kBinary);
}

bool SetEncoding(std::string_view spelling, TextEncoding& encoding) {
  const std::string word = absl::StrReplaceAll(ToAbsl(spelling), {{"-", ""}, {"_", ""}});
  return SetIf(word == "utf8", encoding, TextEncoding::kUtf8) ||
         SetIf(word == "utf16le" || word == "utf16", encoding, TextEncoding::kUtf16Le) ||
         SetIf(word == "utf16be", encoding, TextEncoding::kUtf16Be) ||
         SetIf(word == "windows1252" || word == "cp1252" || word == "latin1" || word == "iso88591",
               encoding, TextEncoding::kWindows1252);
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

bool SetHeader(std::string_view word, ReadOptions& options) {
  uint64_t line = 0;
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, line);
  return SetIf(word == "none" || (error == std::errc() && stop == end), options.header_line, line);
}

bool Set(std::string_view flag, std::string_view word, ReadOptions& options) {
  if (flag == "input-format") return SetFormat(word, options.format);
  if (flag == "encoding") return SetEncoding(word, options.encoding);
  if (flag == "delimiter") return SetDelimiter(word, options);
  if (flag == "header") return SetHeader(word, options);
  if (flag == "extra-fields") {
    return SetIf(word == "error" || word == "ignore", options.ignore_extra_fields,
                 word == "ignore");
  }
  if (flag == "decimal") {
    return SetIf(word == "point" || word == ".", options.decimal_mark, '.') ||
           SetIf(word == "comma" || word == ",", options.decimal_mark, ',');
  }
  return SetIf(word == "dmy", options.date_order, DateOrder::kDayFirst) ||
         SetIf(word == "mdy", options.date_order, DateOrder::kMonthFirst);
}

}  // namespace

std::span<const ReadFlag> ReadFlags() { return kFlags; }

absl::Status SetReadOption(std::string_view flag, std::string_view value, ReadOptions& options) {
  for (const ReadFlag& known : kFlags) {
    if (known.name != flag) continue;
    if (Set(flag, absl::AsciiStrToLower(ToAbsl(value)), options)) return absl::OkStatus();
    return Invalid("--", flag, " takes ", known.values, ", not '", value, "'");
  }
  return Invalid("inputs have no option --", flag);
}

}  // namespace dquob
