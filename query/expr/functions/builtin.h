// How a built-in function is declared. To add one, add a line to one of these tables and to
// docs/expressions.md.
#ifndef DQUOB_QUERY_EXPR_FUNCTIONS_BUILTIN_H_
#define DQUOB_QUERY_EXPR_FUNCTIONS_BUILTIN_H_

#include <array>
#include <cstddef>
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
};

Library MathsFunctions();
Library TextFunctions();
Library TimeFunctions();

// A call of the overload of `name` that fits best.
Bound BindOverload(const Context& context, std::string_view name, Nodes arguments, Span span);

// strftime(timestamp, format), strptime(text, format), dayname(timestamp) and monthname(timestamp).
Bound BindTimeFormat(const Context& context, std::string_view name, Nodes& arguments, Span span);

Bound BindUserFunction(const Context& context, std::shared_ptr<const Function> function,
                       Nodes arguments, Span span);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_FUNCTIONS_BUILTIN_H_
