#include "query/expr/functions/regex.h"

#include <re2/re2.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/utf8.h"

namespace dquob::expr {
namespace {

re2::StringPiece ToPiece(std::string_view text) { return {text.data(), text.size()}; }

bool MayRescan(std::string_view pattern, const RegexOptions& options) {
  if (options.literal || pattern.find_first_of("*+{") == std::string_view::npos) return false;
  // A run of one kind of character, such as `\s+`, ends where its search does.
  static const auto* const run = new re2::RE2(R"((?:\\p\{\w+\}|\\.|\[[^\[\]]+\]|[^\\])[*+])");
  return !re2::RE2::FullMatch(ToPiece(pattern), *run);
}

struct RecalledPattern {
  std::string pattern;
  RegexOptions options;
  std::shared_ptr<const Regex> regex;  // Null if the pattern is not valid.
};

}  // namespace

absl::StatusOr<RegexOptions> RegexOptions::Parse(std::string_view letters) {
  RegexOptions options;
  for (; !letters.empty(); letters.remove_prefix(1)) {
    switch (letters.front()) {
      case 'c':
      case 'i':
        options.ignore_case = letters.front() == 'i';
        break;
      case 'l':
        options.literal = true;
        break;
      case 'm':
      case 'n':
      case 'p':
      case 's':
        options.dot_takes_newline = letters.front() == 's';
        break;
      case 'g':
        options.global = true;
        break;
      case ' ':
      case '\t':
      case '\n':
        break;
      default:
        return Invalid("there is no option '", FirstCharacters(letters, 1),
                       "'; the options are c, i, l, s, m, n, p and g");
    }
  }
  return options;
}

absl::StatusOr<std::shared_ptr<const Regex>> Regex::Compile(std::string_view pattern,
                                                            RegexOptions options) {
  if (pattern.size() > kMaxPatternBytes) {
    return absl::ResourceExhaustedError(Cat("this pattern passes the limit of ", kMaxPatternBytes,
                                            " bytes; split it, or use IN for a list of words"));
  }
  re2::RE2::Options settings;
  settings.set_log_errors(false);
  settings.set_max_mem(kMaxPatternMemory);
  settings.set_case_sensitive(!options.ignore_case);
  settings.set_literal(options.literal);
  settings.set_dot_nl(options.dot_takes_newline);
  auto program = std::make_unique<const re2::RE2>(ToPiece(pattern), settings);
  if (program->error_code() == re2::RE2::ErrorPatternTooLarge) {
    return absl::ResourceExhaustedError(Cat("this pattern needs more than ",
                                            kMaxPatternMemory >> 20,
                                            " MiB; give it smaller repeat counts, or split it"));
  }
  if (!program->ok()) {
    constexpr size_t kMostShown = 100;
    const std::string& part = program->error_arg();
    const bool needs_backtracking =
        part.starts_with("(?=") || part.starts_with("(?!") || part.starts_with("(?<") ||
        (part.size() == 2 && part[0] == '\\' && part[1] >= '1' && part[1] <= '9');
    return Invalid(
        "this is not a regular expression: ", FirstCharacters(program->error(), kMostShown),
        needs_backtracking ? "; RE2 has no look-around and no back-references" : "");
  }
  return std::make_shared<const Regex>(std::move(program), MayRescan(pattern, options));
}

const Regex* Regex::Recall(std::string_view pattern, RegexOptions options, Frame& frame) {
  constexpr size_t kMostRecalled = 32;
  // A byte of a pattern can stand for a class of hundreds of ranges, as in `\pL`.
  constexpr uint64_t kStepsPerPatternByte = 4096;
  constexpr uint64_t kStepsPerInstruction = 256;
  thread_local std::vector<RecalledPattern> recalled;  // The most recently used is last.

  const auto found = std::find_if(recalled.rbegin(), recalled.rend(), [&](const auto& entry) {
    return entry.pattern == pattern && entry.options == options;
  });
  if (found != recalled.rend()) {
    std::rotate(found.base() - 1, found.base(), recalled.end());
    return recalled.back().regex.get();
  }
  if (pattern.size() > kMaxPatternBytes || !frame.Spend(pattern.size() * kStepsPerPatternByte)) {
    return nullptr;
  }
  const auto compiled = Compile(pattern, options);
  if (recalled.size() == kMostRecalled) recalled.erase(recalled.begin());
  recalled.push_back({std::string(pattern), options, compiled.value_or(nullptr)});
  const Regex* regex = recalled.back().regex.get();
  uint64_t steps = regex != nullptr ? regex->instructions_ * kStepsPerInstruction : 0;
  if (absl::IsResourceExhausted(compiled.status())) steps = kMaxPatternMemory * 8;
  return frame.Spend(steps) ? regex : nullptr;
}

Regex::Regex(std::unique_ptr<const re2::RE2> program, bool may_rescan)
    : program_(std::move(program)),
      instructions_(static_cast<uint64_t>(program_->ProgramSize())),
      may_rescan_(may_rescan) {}

Regex::~Regex() = default;

int Regex::group_count() const { return program_->NumberOfCapturingGroups(); }

bool Regex::Matches(std::string_view text, bool whole, Frame& frame) const {
  return frame.Spend(text.size() * instructions_) &&
         program_->Match(ToPiece(text), 0, text.size(),
                         whole ? re2::RE2::ANCHOR_BOTH : re2::RE2::UNANCHORED, nullptr, 0);
}

bool Regex::Find(std::string_view text, size_t start, int last_group, Groups& groups,
                 Frame& frame) const {
  // RE2 does not say how far it read. Few searches read all that they might, hence the discount.
  constexpr uint64_t kRescannedBytesPerStep = 8;
  constexpr uint64_t kStepsPerSearch = 16;
  uint64_t steps = kStepsPerSearch;
  if (start == 0) steps += text.size() * instructions_;
  if (may_rescan_) steps += (text.size() - start) / kRescannedBytesPerStep;
  std::array<re2::StringPiece, kLastGroup + 1> pieces;
  if (!frame.Spend(steps) ||
      !program_->Match(ToPiece(text), start, text.size(), re2::RE2::UNANCHORED, pieces.data(),
                       last_group + 1)) {
    return false;
  }
  for (int i = 0; i <= last_group; ++i) groups[i] = {pieces[i].data(), pieces[i].size()};
  return true;
}

}  // namespace dquob::expr
