#include "query/aggregate/bind_grid.h"

#include <cstdint>
#include <cstdlib>
#include <string>
#include <variant>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/expr/bind.h"
#include "query/expr/functions/calendar.h"

namespace dquob::aggregate {
namespace {

// The most windows of a HOP that one row can be in. It is added to each.
constexpr int64_t kMaxOverlap = 4096;
constexpr int64_t kMaxMonths = 12'000;

absl::StatusOr<Parameter> BindExtent(const ast::GroupWindow& window, const ast::Expr& syntax,
                                     const expr::Scope& scope) {
  if (window.steps || (window.months != 0 && &syntax == &window.size)) {
    return expr::BindConstant(syntax, scope, expr::Kind::kInt);
  }
  return expr::BindLength(syntax, scope, /*takes_steps=*/true);
}

// The nanoseconds by which a zone such as "+05:30" is ahead.
std::optional<int64_t> AheadOfUtc(const std::string& zone) {
  absl::Time midnight;
  if (zone.size() != 6 || zone[3] != ':' || !absl::ParseTime("%Ez", zone, &midnight, nullptr)) {
    return std::nullopt;
  }
  return -absl::ToUnixNanos(midnight);
}

absl::Status Align(const ast::GroupWindow& window, const expr::Scope& scope, Grid& grid) {
  const ast::Expr& syntax = *window.alignment;
  const Source& source = *scope.source;
  const absl::StatusOr<Parameter> given = expr::BindConstant(syntax, scope);
  const std::string* name = given.ok() ? std::get_if<std::string>(&*given) : nullptr;
  if (const std::optional<int64_t> ahead = name != nullptr ? AheadOfUtc(*name) : std::nullopt;
      ahead && !window.steps) {
    grid.offset = grid.first_month ? -*ahead : -*ahead % grid.slide;
    return absl::OkStatus();
  }
  // A parameter's text may spell an offset too.
  if (name != nullptr && !name->empty() && absl::ascii_isalpha((*name)[0]) && !window.steps) {
    const absl::StatusOr<absl::TimeZone> zone = FindTimeZone(*name);
    if (!zone.ok()) return source.At(syntax.span, zone.status());
    grid.zone = *zone;
    if (grid.first_month || (grid.size % expr::kHour == 0 && grid.slide % expr::kHour == 0)) {
      return absl::OkStatus();
    }
    return source.Error(window.span, "with a time zone, a window's size and slide must be whole ",
                        "hours; shorter windows need none");
  }
  DQUOB_ASSIGN_OR_RETURN(const Parameter value, BindExtent(window, syntax, scope));
  const int64_t* offset = std::get_if<int64_t>(&value);
  if (offset == nullptr) return source.Error(syntax.span, "a window's offset cannot be NULL");
  grid.offset = grid.first_month ? *offset : *offset % grid.slide;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Grid> BindGrid(const ast::GroupWindow& window, const expr::Scope& scope) {
  const auto bind = [&](const ast::Expr& syntax) -> absl::StatusOr<int64_t> {
    DQUOB_ASSIGN_OR_RETURN(const Parameter value, BindExtent(window, syntax, scope));
    const int64_t* length = std::get_if<int64_t>(&value);
    if (length != nullptr && *length > 0) return *length;
    return scope.source->Error(syntax.span, "a window's size and slide must be greater than zero");
  };
  Grid grid{.clock = {.steps = window.steps}};
  DQUOB_ASSIGN_OR_RETURN(grid.size, bind(window.size));
  if (window.months != 0) {
    if (grid.size > kMaxMonths / window.months) {
      return scope.source->Error(window.span, "a calendar window can be at most 1,000 years long");
    }
    grid.size *= window.months;
    grid.first_month = 0;
  }
  DQUOB_ASSIGN_OR_RETURN(grid.slide, window.slide ? bind(*window.slide) : grid.size);
  if (window.alignment) DQUOB_RETURN_IF_ERROR(Align(window, scope, grid));
  const int64_t overlap = (grid.size - 1) / grid.slide + 1;
  if (overlap <= kMaxOverlap) return grid;
  return scope.source->At(window.span,
                          absl::ResourceExhaustedError(Cat("each row would be in ", overlap,
                                                           " windows, which passes the limit of ",
                                                           kMaxOverlap, "; use a longer slide")));
}

}  // namespace dquob::aggregate
