#include "query/expr/call_names.h"

#include <algorithm>
#include <iterator>
#include <string_view>

#include "absl/strings/ascii.h"
#include "query/registry.h"

namespace dquob::expr {
namespace {

// No function of a user's takes the place of these.
constexpr std::string_view kCore[] = {"avg", "count", "first",  "last",
                                      "max", "min",   "stddev", "sum"};
// Both are sorted.
constexpr std::string_view kAggregates[] = {"any_value",
                                            "approx_count_distinct",
                                            "approx_quantile",
                                            "arg_max",
                                            "arg_min",
                                            "argmax",
                                            "argmin",
                                            "array_agg",
                                            "assemble",
                                            "avg",
                                            "bool_and",
                                            "bool_or",
                                            "corr",
                                            "count",
                                            "count_if",
                                            "countif",
                                            "covar_pop",
                                            "covar_samp",
                                            "favg",
                                            "first",
                                            "fsum",
                                            "group_concat",
                                            "last",
                                            "list",
                                            "listagg",
                                            "max",
                                            "max_by",
                                            "mean",
                                            "median",
                                            "min",
                                            "min_by",
                                            "quantile",
                                            "quantile_cont",
                                            "quantile_disc",
                                            "stddev",
                                            "stddev_pop",
                                            "stddev_samp",
                                            "string_agg",
                                            "sum",
                                            "var_pop",
                                            "var_samp",
                                            "variance"};
constexpr std::string_view kWindowFunctions[] = {
    "changed", "cume_dist", "dense_rank",   "first_value", "lag",        "last_value",
    "lead",    "ntile",     "percent_rank", "rank",        "row_number", "throttle"};

}  // namespace

const ast::Expr& BareCall(const ast::Expr& syntax) {
  const ast::Expr* call = &syntax;
  while (call->kind >= ast::Kind::kOrdered && call->kind <= ast::Kind::kOver)
    call = call->children.data();
  return *call;
}

CallRole RoleOf(const ast::Expr& syntax, const Registry* registry) {
  if (syntax.kind == ast::Kind::kOver) return CallRole::kWindow;
  const ast::Expr& call = BareCall(syntax);
  if (call.kind != ast::Kind::kCall) return CallRole::kScalar;
  const std::string name = absl::AsciiStrToLower(call.text);
  CallRole role = name == "unnest" ? CallRole::kUnnest : CallRole::kScalar;
  if (std::ranges::binary_search(kAggregates, name)) role = CallRole::kAggregate;
  if (std::ranges::binary_search(kWindowFunctions, name)) role = CallRole::kWindow;
  const bool is_hidden = role != CallRole::kScalar && std::ranges::count(kCore, name) == 0 &&
                         registry != nullptr && registry->FindFunction(name);
  return is_hidden ? CallRole::kScalar : role;
}

std::vector<std::string> OperatorCallNames() {
  std::vector<std::string> names = {"unnest"};
  names.insert(names.end(), std::begin(kAggregates), std::end(kAggregates));
  names.insert(names.end(), std::begin(kWindowFunctions), std::end(kWindowFunctions));
  return names;
}

}  // namespace dquob::expr
