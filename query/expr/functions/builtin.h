// How a built-in function is declared. To add one, add a line to one of these tables and to
// docs/expressions.md.
#ifndef DQUOB_QUERY_EXPR_FUNCTIONS_BUILTIN_H_
#define DQUOB_QUERY_EXPR_FUNCTIONS_BUILTIN_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>

#include "dquob/extension.h"
#include "query/expr/coercion.h"
#include "query/expr/kernel.h"
#include "query/expr/tree.h"

namespace dquob::expr {

class Signature {
 public:
  constexpr Signature(std::initializer_list<Kind> kinds) {
    for (const Kind kind : kinds) kinds_[size_++] = kind;
  }
  std::span<const Kind> kinds() const { return {kinds_.data(), size_}; }

 private:
  std::array<Kind, 6> kinds_{};
  size_t size_ = 0;
};

// One form of a function that is NULL if any argument is. Of those that fit a call, the one that
// needs the least conversion is chosen, and of equals the first.
struct Overload {
  std::string_view name;
  Signature arguments;
  Kind result;
  Kernel kernel;
  Facts facts = {.cost = 2};
};

// A function that looks at its arguments itself.
struct Special {
  std::string_view name;
  size_t least_arguments;
  size_t most_arguments;
  Bound (*bind)(const Context& context, std::string_view name, Nodes& arguments, Span span);
  // Whether `bind` is given an array whole. Otherwise it is bound for each element.
  bool takes_arrays = false;
};

inline constexpr size_t kAnyNumber = ~size_t{0};

struct Alias {
  std::string_view name;
  std::string_view meaning;
};

struct Library {
  std::span<const Overload> overloads;
  std::span<const Special> specials;
  std::span<const Alias> aliases;
  // Whether a user function hides one of these, since users may have taken its name first.
  bool yields = false;
};

Library MathsFunctions();
Library TextFunctions();
Library TimeFunctions();
Library DateFunctions();
Library DigestFunctions();
Library FormatFunctions();
Library JsonFunctions();
Library ListFunctions();
Library RegexpFunctions();

// A call of the overload of `name` that fits best.
Bound BindOverload(const Context& context, std::string_view name, Nodes arguments, Span span);

// strftime(timestamp, format), strptime(text, format), dayname(timestamp) and monthname(timestamp).
Bound BindTimeFormat(const Context& context, std::string_view name, Nodes& arguments, Span span);

// It has a fixed length, or else is a number of months.
struct CalendarUnit {
  std::string_view name;
  int64_t nanoseconds = 0;
  int64_t months = 0;
};
// The unit, such as 'day', that is the first argument of `function`.
absl::StatusOr<CalendarUnit> BindCalendarUnit(const Context& context, std::string_view function,
                                              const NodePtr& argument);

Bound BindUserFunction(const Context& context, std::shared_ptr<const Function> function,
                       Nodes arguments, Span span);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_FUNCTIONS_BUILTIN_H_
