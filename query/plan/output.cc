#include "query/plan/output.h"

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "base/status.h"
#include "query/expr/projection.h"
#include "query/expr/tree.h"
#include "query/script.h"

namespace dquob {
namespace {

// Where the results hold the envelope's `stamp`, which `input` holds at `path`; empty if nowhere.
std::string CarriedPath(std::span<const expr::Column> columns, size_t input, expr::Op stamp,
                        const std::string& path) {
  for (const expr::Column& column : columns) {
    const expr::Node& value = *column.value;
    if (value.op == stamp && value.index == input) return QuoteName(column.name);
    const std::string selected = expr::PathOf(value);
    if (selected.empty() || value.facts.inputs != uint64_t{1} << input) continue;
    if (!path.starts_with(selected)) continue;
    // The column may be a table or vector that holds the field.
    const std::string rest = path.substr(selected.size());
    if (rest.empty() || rest[0] == '.' || rest[0] == '[') return QuoteName(column.name) + rest;
  }
  return "";
}

}  // namespace

absl::StatusOr<Output> PlanOutput(const BoundSelect& select, std::optional<size_t> envelope_input) {
  if (select.forwarded) {
    const expr::ScopeInput& input = select.scope.inputs[*select.forwarded];
    ChannelType type{.schema = input.channel.schema};
    if (select.forwarded == envelope_input) {
      type.time_field = input.channel.time_field;
      type.step_field = input.channel.step_field;
    }
    return Output{Project(*select.forwarded), std::move(type), "forward " + QuoteName(input.alias)};
  }

  absl::StatusOr<std::unique_ptr<expr::Projection>> projection =
      expr::Projection::Compile(select.columns);
  if (!projection.ok()) return select.scope.source->At(select.span, projection.status());
  ChannelType type{.schema = (*projection)->schema()};
  if (envelope_input) {
    const size_t input = *envelope_input;
    const ChannelType& channel = select.scope.inputs[input].channel;
    type.time_field = CarriedPath(select.columns, input, expr::Op::kTime, channel.time_field);
    type.step_field = CarriedPath(select.columns, input, expr::Op::kStep, channel.step_field);
  }
  std::string step;
  for (const expr::Column& column : select.columns) {
    step += Cat(step.empty() ? "project " : ", ", QuoteName(column.name));
  }
  return Output{Project(*std::move(projection)), std::move(type), std::move(step)};
}

}  // namespace dquob
