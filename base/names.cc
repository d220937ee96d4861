#include "base/names.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"

namespace dquob {
namespace {

// Longer names get no suggestion, which bounds the work that a stranger's query can cause.
constexpr size_t kMaxComparedBytes = 128;

// Insertions, deletions, replacements and swaps of neighbours.
size_t EditDistance(const std::string& a, const std::string& b) {
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> last(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
    before.swap(last);
    last.swap(row);
  }
  return last[b.size()];
}

}  // namespace

std::optional<size_t> FindName(std::string_view name, std::span<const std::string> known) {
  std::optional<size_t> loose;
  size_t loose_matches = 0;
  for (size_t i = 0; i < known.size(); ++i) {
    if (known[i] == name) return i;
    if (absl::EqualsIgnoreCase(known[i], ToAbsl(name))) {
      loose = i;
      ++loose_matches;
    }
  }
  return loose_matches == 1 ? loose : std::nullopt;
}

int CompareLetters(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return a.size() < b.size() ? -1 : 1;
  for (size_t i = 0; i < a.size(); ++i) {
    const int difference = absl::ascii_tolower(a[i]) - absl::ascii_tolower(b[i]);
    if (difference != 0) return difference;
  }
  return 0;
}

std::string Suggestion(std::string_view name, std::span<const std::string> known) {
  if (name.size() > kMaxComparedBytes) return "";
  const std::string typed = absl::AsciiStrToLower(ToAbsl(name));
  const std::string* best = nullptr;
  size_t best_distance = std::max<size_t>(1, typed.size() / 3) + 1;
  for (const std::string& candidate : known) {
    if (candidate.size() > kMaxComparedBytes) continue;
    const size_t distance = EditDistance(typed, absl::AsciiStrToLower(candidate));
    if (distance < best_distance) {
      best = &candidate;
      best_distance = distance;
    }
  }
  return best == nullptr ? "" : Cat("; did you mean '", *best, "'?");
}

}  // namespace dquob
