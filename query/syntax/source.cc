#include "query/syntax/source.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "base/utf8.h"

namespace dquob {
namespace {

// About how many bytes of a line are shown before the place, and from it on.
constexpr size_t kShownBefore = 60;
constexpr size_t kShownAfter = 60;
constexpr std::string_view kCut = "...";

// Tabs would misplace the caret, and other controls could drive the reader's terminal.
std::string WithoutControls(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }, ' ');
  return result;
}

// `line`, and under it a caret for each character of [begin, end).
std::string Excerpt(std::string_view line, size_t begin, size_t end) {
  const size_t indent = std::min(line.find_first_not_of(" \t"), begin);
  size_t first = indent;
  size_t last = line.size();
  if (last - first > kShownBefore + kShownAfter) {
    // What is cut off each end, in whole characters.
    std::string_view head = line.substr(0, begin);
    while (head.size() > indent && begin - head.size() < kShownBefore) PopBack(head);
    std::string_view tail = line.substr(begin);
    while (!tail.empty() && line.size() - tail.size() - begin < kShownAfter) PopFront(tail);
    first = head.size();
    last = line.size() - tail.size();
  }
  const std::string before =
      Cat(first > indent ? kCut : "", WithoutControls(line.substr(first, begin - first)));
  const size_t carets = CountCharacters(line.substr(begin, std::min(end, last) - begin));
  return Cat("  ", before, WithoutControls(line.substr(begin, last - begin)),
             last < line.size() ? kCut : "", "\n  ", std::string(CountCharacters(before), ' '),
             std::string(std::max<size_t>(carets, 1), '^'));
}

}  // namespace

absl::Status Source::At(Span span, const absl::Status& problem) const {
  if (problem.ok()) return problem;
  const std::string_view all = text;
  const size_t begin = std::min<size_t>(span.begin, all.size());
  const std::string_view before = all.substr(0, begin);
  const size_t line_begin = before.rfind('\n') + 1;  // Wraps to 0 on the first line.
  size_t line_end = std::min(all.find('\n', begin), all.size());
  if (line_end > begin && all[line_end - 1] == '\r') --line_end;
  const size_t end = std::clamp<size_t>(span.end, begin, line_end);
  return {problem.code(),
          Cat(origin, ":", std::ranges::count(before, '\n') + 1, ":",
              CountCharacters(before.substr(line_begin)) + 1, ": ", problem.message(), "\n",
              Excerpt(all.substr(line_begin, line_end - line_begin), begin - line_begin,
                      end - line_begin))};
}

std::string_view Source::Text(Span span) const {
  const size_t begin = std::min<size_t>(span.begin, text.size());
  return std::string_view(text).substr(begin, std::max(span.begin, span.end) - span.begin);
}

}  // namespace dquob
