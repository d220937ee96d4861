#include "schemas/formats/json/json_records.h"

#include <algorithm>
#include <array>

#include "base/status.h"
#include "schemas/formats/text/encoding.h"

namespace dquob::reading {
namespace {

constexpr size_t kNone = std::string_view::npos;
// The record separator of RFC 7464 counts as a blank.
constexpr std::string_view kBlank = " \t\r\n\x1e";

// The characters that can change the state of a scan.
constexpr std::array<bool, 256> kMarks = [] {
  std::array<bool, 256> marks = {};
  for (const char c : std::string_view("{}[]\"'\\/\r\n")) marks[static_cast<uint8_t>(c)] = true;
  return marks;
}();

// Whether the brace at `at` starts a line and cannot be a value of what is before it.
bool StartsAnotherRecord(std::string_view text, size_t at) {
  if (at == 0 || (text[at - 1] != '\n' && text[at - 1] != '\r')) return false;
  const size_t last = text.find_last_not_of(kBlank, at - 1);
  if (text[last] == ':' || text[last] == ',' || text[last] == '[') return false;
  // Any of those may be hidden behind a comment.
  const size_t line_start = text.find_last_of("\r\n", last) + 1;
  return text[last] != '/' && text.substr(line_start, last - line_start).find("//") == kNone;
}

}  // namespace

absl::StatusOr<const JsonValue*> JsonRecords::Next() {
  DQUOB_ASSIGN_OR_RETURN(const bool found, SeekObject());
  if (!found) return nullptr;

  Scan scan;
  while (!FindEnd(input_.data(), scan)) {
    if (input_.ended()) {
      scan.at = input_.data().size();
      break;
    }
    DQUOB_ASSIGN_OR_RETURN(const bool more, More());
    if (!more) return nullptr;
  }
  source_ = input_.data().substr(0, scan.at);
  record_line_ = line_;
  if (scan.several_lines) line_ += CountLineEnds(source_);
  input_.Consume(scan.at);
  after_cr_ = false;
  if (array_ != Array::kOutside) array_ = Array::kWantsComma;

  if (!strict_.Parse(source_, tree_)) {
    if (const absl::Status status = ParseRelaxedJson(source_, tree_); !status.ok()) {
      return Prefixed(Place(tree_.fault_offset), status);
    }
  }
  return tree_.values.data();
}

std::string JsonRecords::Place(size_t offset) const {
  return context_.Place(record_line_ + CountLineEnds(source_.substr(0, offset)));
}

void JsonRecords::SkipLines(size_t count) {
  const std::string_view text = input_.data().substr(0, count);
  line_ += CountLineEnds(text) - static_cast<uint64_t>(after_cr_ && text.starts_with('\n'));
  input_.Consume(count);
  after_cr_ = text.ends_with('\r');
}

// False if it is time to stop instead.
absl::StatusOr<bool> JsonRecords::More() {
  if (stop_at_pause_ && record_line_ > 0) return false;
  DQUOB_RETURN_IF_ERROR(FillText(input_, context_, line_));
  return true;
}

// Moves to the brace that opens the next record; false if there is none.
absl::StatusOr<bool> JsonRecords::SeekObject() {
  for (;;) {
    const std::string_view rest = input_.data();
    if (rest.starts_with('{') && array_ != Array::kWantsComma) return true;
    if (!rest.empty()) {
      DQUOB_ASSIGN_OR_RETURN(const bool skipped, SkipSeparator(rest));
      if (skipped) continue;
    }
    if (input_.ended()) {
      if (array_ == Array::kOutside && rest.empty()) return false;
      return Invalid(context_.Place(line_),
                     ": the JSON is cut short: ", rest.empty() ? "its array" : "a comment",
                     " is not closed");
    }
    DQUOB_ASSIGN_OR_RETURN(const bool more, More());
    if (!more) return false;
  }
}

// Skips one thing that may stand between records; false if it has not all arrived.
absl::StatusOr<bool> JsonRecords::SkipSeparator(std::string_view rest) {
  const char c = rest.front();
  size_t length = 1;
  if (kBlank.find(c) != kNone) {
    length = std::min(rest.find_first_not_of(kBlank), rest.size());
  } else if (rest.starts_with(kByteOrderMark)) {  // Of a file that was appended to another.
    length = kByteOrderMark.size();
  } else if (rest.starts_with("/*")) {
    length = rest.find("*/", 2);
    if (length == kNone) return false;
    length += 2;
  } else if (rest == "/" || rest.starts_with("//") || c == '#' || rest.starts_with(kCodeFence)) {
    length = std::min(rest.find_first_of("\r\n"), rest.size());
    if (rest == "/" || (length == rest.size() && !input_.ended())) return false;
  } else if (c == '[' && array_ == Array::kOutside) {
    array_ = Array::kWantsElement;
  } else if (c == ']' && array_ != Array::kOutside) {
    array_ = Array::kOutside;
  } else if (c == ',' && array_ != Array::kWantsElement) {
    if (array_ == Array::kWantsComma) array_ = Array::kWantsElement;
  } else {
    return Invalid(context_.Place(line_), ": expected ",
                   array_ == Array::kWantsComma ? "',' or ']'" : "a JSON object for each record",
                   ", not ", Shown(rest.substr(0, rest.find_first_of("\r\n"))),
                   record_line_ == 0 ? "; if this is not JSON, give --input-format" : "");
  }
  SkipLines(length);
  return true;
}

// True once the object that starts `text` ends before `scan.at`, or is seen to be broken there.
// Stopping early keeps one bad line from swallowing the rest of a file, or stalling a pipe.
bool JsonRecords::FindEnd(std::string_view text, Scan& scan) {
  const char* const bytes = text.data();
  while (scan.at < text.size()) {
    // The newline that follows the buffer's data is a mark.
    size_t at = scan.at;
    while (!kMarks[static_cast<uint8_t>(bytes[at])]) ++at;
    scan.at = at;
    // The meaning of these two depends on the character after them.
    const bool pair = bytes[at] == '\\' || (bytes[at] == '/' && scan.context == Context::kValue);
    if (at + static_cast<size_t>(pair) >= text.size()) return false;
    if (PassMark(text, scan)) return true;
  }
  return false;
}

bool JsonRecords::PassMark(std::string_view text, Scan& scan) {
  const char c = text[scan.at++];
  const bool line_end = c == '\n' || c == '\r';
  scan.several_lines |= line_end;
  switch (scan.context) {
    case Context::kString:
      if (c == '\\') ++scan.at;
      if (c == scan.quote) scan.context = Context::kValue;
      return line_end;
    case Context::kLineComment:
      if (line_end) scan.context = Context::kValue;
      return false;
    case Context::kBlockComment:
      if (c == '/' && text[scan.at - 2] == '*') scan.context = Context::kValue;
      return false;
    case Context::kValue:
      break;
  }
  if (c == '"' || c == '\'') {
    scan.context = Context::kString;
    scan.quote = c;
  } else if (c == '/' && (text[scan.at] == '/' || text[scan.at] == '*')) {
    scan.context = text[scan.at++] == '/' ? Context::kLineComment : Context::kBlockComment;
  } else if (c == '{' && StartsAnotherRecord(text, scan.at - 1)) {
    --scan.at;
    return true;
  } else if (c == '{' || c == '[') {
    ++scan.depth;
  } else if (c == '}' || c == ']') {
    return --scan.depth == 0;
  }
  return false;
}

}  // namespace dquob::reading
