#include "query/expr/functions/functions.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "query/expr/array/hooks.h"
#include "query/expr/bind.h"
#include "query/expr/call_names.h"
#include "query/expr/functions/builtin.h"
#include "query/expr/functions/missing.h"
#include "query/expr/paths.h"
#include "query/registry.h"

namespace dquob::expr {
namespace {

// The binder makes these itself, and hands over only a call that it cannot.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kConditionals = {{
    {"coalesce", "at least 1 argument"},
    {"if", "3 arguments"},
    {"ifnull", "2 arguments"},
    {"nullif", "2 arguments"},
}};

constexpr Alias kOtherSpellings[] = {
    {"character_length", "length"},
    {"greatest_common_divisor", "gcd"},
    {"least_common_multiple", "lcm"},
    {"ord", "unicode"},
};

std::array<Library, 10> Libraries() {
  return {MathsFunctions(),  TextFunctions(),
          TimeFunctions(),   DateFunctions(),
          DigestFunctions(), FormatFunctions(),
          JsonFunctions(),   ListFunctions(),
          RegexpFunctions(), Library{.aliases = kOtherSpellings, .yields = true}};
}

const Special* FindSpecial(std::string_view name) {
  for (const Library& library : Libraries()) {
    const auto special = std::ranges::find(library.specials, name, &Special::name);
    if (special != library.specials.end()) return &*special;
  }
  return nullptr;
}

bool YieldsToUsers(std::string_view name) {
  if (ArrayFunctionYields(name)) return true;
  return std::ranges::any_of(Libraries(), [&](const Library& library) {
    return library.yields && std::ranges::count(library.specials, name, &Special::name) +
                                     std::ranges::count(library.aliases, name, &Alias::name) !=
                                 0;
  });
}

std::string_view Meaning(std::string_view name) {
  for (const Library& library : Libraries()) {
    const auto alias = std::ranges::find(library.aliases, name, &Alias::name);
    if (alias != library.aliases.end()) return alias->meaning;
  }
  return name;
}

bool IsBuiltin(const std::string& name) {
  static const auto* const names = new std::vector<std::string>(BuiltinFunctionNames());
  return std::ranges::binary_search(*names, name);
}

std::string Arguments(size_t count) { return Cat(count, count == 1 ? " argument" : " arguments"); }

std::optional<int> Distance(const Nodes& arguments, const Overload& overload) {
  int total = 0;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::optional<int> one = Distance(arguments[i], overload.arguments.kinds()[i]);
    if (!one) return std::nullopt;
    total += *one;
  }
  return total;
}

Bound BindSpecial(const Context& context, const Special& special, Nodes& arguments, Span span) {
  const size_t count = arguments.size();
  if (count >= special.least_arguments && count <= special.most_arguments) {
    return special.bind(context, special.name, arguments, span);
  }
  std::string takes = Arguments(special.least_arguments);
  if (special.most_arguments == kAnyNumber) {
    takes = Cat("at least ", takes);
  } else if (special.most_arguments > special.least_arguments) {
    takes = Cat(special.least_arguments, " to ", Arguments(special.most_arguments));
  }
  return context.Error(span, special.name, "() takes ", takes, ", not ", count);
}

Bound BindLen(const Context& context, const NodePtr& argument, Span span) {
  return ForEachMember(argument, [&](const NodePtr& value) -> Bound {
    if (value->kind() == Kind::kVector) return MakeLength(value, span);
    if (value->kind() == Kind::kArray) return BindArrayCall(context, "len", {value}, span);
    return BindOverload(context, "length", {value}, span);
  });
}

}  // namespace

std::vector<std::string> BuiltinFunctionNames() {
  std::vector<std::string> names = ArrayFunctionNames();
  for (const auto& conditional : kConditionals) names.emplace_back(conditional.first);
  for (const Library& library : Libraries()) {
    for (const Overload& overload : library.overloads) names.emplace_back(overload.name);
    for (const Special& special : library.specials) names.emplace_back(special.name);
    for (const Alias& alias : library.aliases) names.emplace_back(alias.name);
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

absl::Status CheckFunctionName(const Scope& scope, const ast::Expr& call) {
  const std::string name = absl::AsciiStrToLower(call.text);
  const CallRole role = RoleOf(call, scope.registry);
  if (role == CallRole::kWindow || role == CallRole::kUnnest) {
    return scope.source->Error(
        call.token, name, "() can only be in the select list",
        role == CallRole::kWindow ? ", QUALIFY or ORDER BY" : "",
        ", outside other such calls and aggregates; elsewhere, compute it in a subquery");
  }
  if (role == CallRole::kAggregate) {
    const bool compares = (name == "min" || name == "max") && call.children.size() > 1;
    return scope.source->Error(call.token, "the aggregate ", name, "() cannot be used here",
                               compares ? "; use least() or greatest()" : "");
  }
  if (IsBuiltin(name) || (scope.registry != nullptr && scope.registry->FindFunction(name))) {
    if (call.integer == 0) return absl::OkStatus();
    return scope.source->Error(call.token, name, "() takes neither DISTINCT nor IGNORE NULLS");
  }
  std::vector<std::string> known = BuiltinFunctionNames();
  if (scope.registry != nullptr) {
    for (std::string& other : scope.registry->FunctionNames()) known.push_back(std::move(other));
  }
  for (std::string& other : OperatorCallNames()) known.push_back(std::move(other));
  const std::string hint = WhyMissing(name).value_or(Suggestion(name, known));
  return scope.source->At(
      call.token, absl::UnimplementedError(Cat("there is no function '", call.text, "'", hint)));
}

bool FunctionTakesEachMember(std::string_view name) {
  name = Meaning(name);
  return name == "length" || std::ranges::count(ArrayFunctionNames(), name) != 0;
}

Bound BindOverload(const Context& context, std::string_view name, Nodes arguments, Span span) {
  const Overload* best = nullptr;
  std::optional<int> least;
  std::set<size_t> counts;
  for (const Library& library : Libraries()) {
    for (const Overload& overload : library.overloads) {
      if (overload.name != name) continue;
      counts.insert(overload.arguments.kinds().size());
      if (overload.arguments.kinds().size() != arguments.size()) continue;
      // If none fits, the first says what is wrong.
      const std::optional<int> distance = Distance(arguments, overload);
      if (best == nullptr || (distance && (!least || *distance < *least))) {
        best = &overload;
        least = distance;
      }
    }
  }
  if (best == nullptr) {
    return context.Error(span, name, "() takes ", absl::StrJoin(counts, " or "),
                         *counts.rbegin() == 1 ? " argument" : " arguments", ", not ",
                         arguments.size());
  }
  const std::string who = Cat(name, "()");
  for (size_t i = 0; i < arguments.size(); ++i) {
    DQUOB_ASSIGN_OR_RETURN(arguments[i],
                           Expect(context, arguments[i], best->arguments.kinds()[i], who));
  }
  return MakeCall(name, best->result, best->kernel, std::move(arguments), span, best->facts);
}

std::string_view OptionOfFunction(const Scope& scope, std::string_view name) {
  const bool is_hidden =
      scope.registry != nullptr && YieldsToUsers(name) && scope.registry->FindFunction(name);
  return is_hidden ? "" : ArrayFunctionOption(Meaning(name));
}

Bound BindFunctionWithOption(const Context& context, std::string_view name, const Nodes& arguments,
                             const NodePtr& option, Span span) {
  return BindArrayCall(context, Meaning(name), arguments, span, option);
}

Bound BindFunction(const Scope& scope, const Context& context, std::string_view name,
                   Nodes arguments, Span span) {
  if (scope.registry != nullptr && (!IsBuiltin(std::string(name)) || YieldsToUsers(name))) {
    if (std::shared_ptr<const Function> function = scope.registry->FindFunction(name)) {
      return BindUserFunction(context, std::move(function), std::move(arguments), span);
    }
    if (!IsBuiltin(std::string(name)))
      return context.Error(span, "there is no function '", name, "'");
  }
  name = Meaning(name);
  if (name == "length" && arguments.size() == 1) return BindLen(context, arguments[0], span);
  const Special* special = FindSpecial(name);
  if (special != nullptr && special->takes_arrays)
    return BindSpecial(context, *special, arguments, span);
  if (std::ranges::any_of(arguments, [](const NodePtr& n) { return IsSequence(n->kind()); }) ||
      std::ranges::count(ArrayFunctionNames(), name) != 0) {
    return BindArrayCall(context, name, arguments, span);
  }
  for (const auto& [conditional, takes] : kConditionals) {
    if (name != conditional) continue;
    return context.Error(span, name, "() takes ", takes, ", not ", arguments.size());
  }
  if (special != nullptr) return BindSpecial(context, *special, arguments, span);
  return BindOverload(context, name, std::move(arguments), span);
}

}  // namespace dquob::expr
