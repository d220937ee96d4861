// The regexp_ functions. Each takes a text and a pattern, and may end with option letters.
#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/utf8.h"
#include "query/expr/functions/arguments.h"
#include "query/expr/functions/builtin.h"
#include "query/expr/functions/regex.h"

namespace dquob::expr {
namespace {

// A pattern counts as this many nodes, and one for each instruction. So the limit on a clause also
// bounds its patterns' memory, and the time that compiling them takes.
constexpr uint64_t kNodesPerPattern = 1000;

struct RegexpPlan {
  RegexOptions options;
  std::shared_ptr<const Regex> regex;  // Null if the pattern is computed.
};

// Null if the result is NULL.
const Regex* RegexOf(const Call& call) {
  const auto& plan = call.data<RegexpPlan>();
  return plan.regex != nullptr ? plan.regex.get()
                               : Regex::Recall(call[1].text(), plan.options, *call.frame);
}

Value UnlessFailed(const Call& call, Value result) {
  return call.frame->error().ok() ? result : Value();
}

template <bool kWhole>
Value TestRegexp(const Call& call) {
  const Regex* regex = RegexOf(call);
  if (regex == nullptr) return {};
  return UnlessFailed(call, Value::Bool(regex->Matches(call[0].text(), kWhole, *call.frame)));
}

Value ExtractRegexp(const Call& call) {
  const Regex* regex = RegexOf(call);
  const int64_t wanted = call.size > 2 ? call[2].integer() : 0;
  if (regex == nullptr || wanted < 0 || wanted > kLastGroup) return {};
  const auto group = static_cast<int>(wanted);
  Regex::Groups groups;
  const bool found = regex->Find(call[0].text(), 0, group, groups, *call.frame);
  return UnlessFailed(call, Value::Text(found && !groups[group].empty() ? groups[group] : ""));
}

// The highest group that a replacement names, or 0. Nothing if it has a stray backslash.
std::optional<int> HighestGroup(std::string_view replacement) {
  int highest = 0;
  for (size_t at = replacement.find('\\'); at != std::string_view::npos;
       at = replacement.find('\\', at + 2)) {
    const char next = at + 1 < replacement.size() ? replacement[at + 1] : ' ';
    if (next == '\\') continue;
    if (!absl::ascii_isdigit(next)) return std::nullopt;
    highest = std::max(highest, next - '0');
  }
  return highest;
}

bool AppendWithinLimits(std::string_view part, std::string& out, Frame& frame) {
  if (!frame.Spend(1 + part.size()) || !frame.HasRoom(out.size() + part.size())) return false;
  out += part;
  return true;
}

bool AppendReplacement(std::string_view replacement, const Regex::Groups& groups, std::string& out,
                       Frame& frame) {
  for (size_t at = replacement.find('\\'); at != std::string_view::npos;
       at = replacement.find('\\')) {
    const char next = replacement[at + 1];
    out += replacement.substr(0, at);
    if (!frame.Spend(at) ||
        !AppendWithinLimits(next == '\\' ? "\\" : groups[next - '0'], out, frame)) {
      return false;
    }
    replacement.remove_prefix(at + 2);
  }
  return AppendWithinLimits(replacement, out, frame);
}

// RE2::GlobalReplace would do, but nothing bounds the text that it makes.
Value ReplaceRegexp(const Call& call) {
  const Regex* regex = RegexOf(call);
  const std::optional<int> highest = HighestGroup(call[2].text());
  if (regex == nullptr || !highest || *highest > regex->group_count()) return {};
  const std::string_view text = call[0].text();
  Frame& frame = *call.frame;
  std::string& out = frame.Scratch();
  std::optional<size_t> last_end;
  Regex::Groups groups;
  for (size_t start = 0; regex->Find(text, start, *highest, groups, frame);) {
    const auto begin = static_cast<size_t>(groups[0].data() - text.data());
    start = begin + groups[0].size();
    // An empty match does not count where the last one ended.
    if (start != last_end) {
      out += text.substr(last_end.value_or(0), begin - last_end.value_or(0));
      if (!AppendReplacement(call[2].text(), groups, out, frame)) return {};
      last_end = start;
    }
    if (!call.data<RegexpPlan>().options.global || start == text.size()) {
      // After a match that is not empty, an empty one at the end would not count.
      break;
    }
    if (groups[0].empty()) start += FirstCharacters(text.substr(start), 1).size();
  }
  if (!frame.error().ok()) return {};
  return last_end ? frame.Keep(out.append(text.substr(*last_end))) : call[0];
}

absl::StatusOr<RegexOptions> BindOptions(const Context& context, std::string_view name,
                                         NodePtr& letters) {
  DQUOB_ASSIGN_OR_RETURN(letters, ExpectFolded(context, letters, Kind::kText, Cat(name, "()")));
  if (!IsKnown(*letters)) {
    return context.Error(letters->span, name, "() needs constant options, such as 'i'");
  }
  absl::StatusOr<RegexOptions> options = RegexOptions::Parse(letters->constant.text());
  if (!options.ok()) return context.source->At(letters->span, options.status());
  if (options->global && name != "regexp_replace") {
    return context.Error(letters->span, "the option 'g' is only for regexp_replace()");
  }
  return options;
}

absl::Status BindGroup(const Context& context, NodePtr& group) {
  if (group->kind() == Kind::kText) {
    return context.Error(group->span, "regexp_extract() takes a group's number here, and then its ",
                         "options; 0 is the whole match");
  }
  DQUOB_ASSIGN_OR_RETURN(group, ExpectFolded(context, group, Kind::kInt, "regexp_extract()"));
  if (!IsKnown(*group) || group->constant.bits() <= kLastGroup) return absl::OkStatus();
  return context.Error(group->span, "a group's number is from 0 to ", kLastGroup);
}

// `regex` is null if the pattern is computed.
absl::Status BindReplacement(const Context& context, const Regex* regex, NodePtr& replacement) {
  DQUOB_ASSIGN_OR_RETURN(replacement,
                         ExpectFolded(context, replacement, Kind::kText, "regexp_replace()"));
  if (!IsKnown(*replacement)) return absl::OkStatus();
  const std::optional<int> highest = HighestGroup(replacement->constant.text());
  if (!highest) {
    return context.Error(replacement->span,
                         "in a replacement, \\ is followed by a group's number; ",
                         "write \\\\ for a backslash");
  }
  if (regex == nullptr || *highest <= regex->group_count()) return absl::OkStatus();
  return context.Error(replacement->span, "the pattern has no group ", *highest,
                       "; put that part of it in parentheses");
}

Bound BindRegexp(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  const bool extracts = name == "regexp_extract";
  const bool replaces = name == "regexp_replace";
  const std::string who = Cat(name, "()");
  DQUOB_ASSIGN_OR_RETURN(arguments[0], Expect(context, arguments[0], Kind::kText, who));
  DQUOB_ASSIGN_OR_RETURN(arguments[1], ExpectFolded(context, arguments[1], Kind::kText, who));
  auto plan = std::make_shared<RegexpPlan>();
  if (arguments.size() == (extracts || replaces ? 4 : 3)) {
    DQUOB_ASSIGN_OR_RETURN(plan->options, BindOptions(context, name, arguments.back()));
  }
  if (IsKnown(*arguments[1])) {
    auto regex = Regex::Compile(arguments[1]->constant.text(), plan->options);
    if (!regex.ok()) return context.source->At(arguments[1]->span, regex.status());
    plan->regex = *std::move(regex);
  }
  Kernel kernel = name == "regexp_matches" ? TestRegexp<false> : TestRegexp<true>;
  if (extracts) {
    kernel = ExtractRegexp;
    if (arguments.size() > 2) DQUOB_RETURN_IF_ERROR(BindGroup(context, arguments[2]));
  } else if (replaces) {
    kernel = ReplaceRegexp;
    DQUOB_RETURN_IF_ERROR(BindReplacement(context, plan->regex.get(), arguments[2]));
  }
  Facts facts = Heavy(extracts || replaces ? 200 : 80);
  facts.nodes = kNodesPerPattern + (plan->regex != nullptr ? plan->regex->instructions() : 0);
  return Make({.op = Op::kCall,
               .type = ValueType::Of(extracts || replaces ? Kind::kText : Kind::kBool),
               .children = std::move(arguments),
               .span = span,
               .facts = facts,
               .name = std::string(name),
               .kernel = kernel,
               .data = std::move(plan)});
}

constexpr Special kRegexpSpecials[] = {
    {"regexp_matches", 2, 3, BindRegexp},
    {"regexp_full_match", 2, 3, BindRegexp},
    {"regexp_extract", 2, 4, BindRegexp},
    {"regexp_replace", 3, 4, BindRegexp},
};

}  // namespace

Library RegexpFunctions() { return {.specials = kRegexpSpecials, .yields = true}; }

}  // namespace dquob::expr
