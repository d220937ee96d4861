#include "tests/query/runner/extensions.h"

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/status.h"
#include "dquob/record_builder.h"
#include "tests/query/build_root.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using Arguments = std::span<const Function::Argument>;
using Constants = std::span<const Parameter>;
using Records = std::vector<Record>;

int64_t NumberOf(const Event& event) { return Must(event.record["n"].Get<int64_t>()); }

absl::Status Check(int64_t n) {
  if (n == 13) throw std::runtime_error("unlucky");
  return n < 0 ? Invalid(n, " is negative") : absl::OkStatus();
}

absl::StatusOr<int64_t> OneInteger(Constants arguments) {
  if (arguments.size() != 1 || !std::holds_alternative<int64_t>(arguments[0])) {
    return Invalid("takes one integer");
  }
  return std::get<int64_t>(arguments[0]);
}

const Schema& TotalSchema() {
  static const Schema schema = Must(Schema::FromText("table Total { n: long; total: long; }"));
  return schema;
}

Record Total(int64_t n, int64_t total) {
  return Must(RecordBuilder(TotalSchema()).Set("n", n).Set("total", total).Finish());
}

Action Simple(std::string name, absl::Status (*run)(const Event&, Records&)) {
  return {.name = std::move(name),
          .bind = [run](const Schema&, Constants) { return Action::Bound{.run = run}; }};
}

absl::StatusOr<Action::Bound> BindRepeat(const Schema& /*input*/, Constants arguments) {
  DQUOB_ASSIGN_OR_RETURN(const int64_t times, OneInteger(arguments));
  return Action::Bound{.run = [times](const Event& event, Records& out) {
    out.assign(times, event.record);
    return absl::OkStatus();
  }};
}

absl::StatusOr<Action::Bound> BindTotal(const Schema& /*input*/, Constants arguments) {
  DQUOB_ASSIGN_OR_RETURN(int64_t total, OneInteger(arguments));
  return Action::Bound{.output = TotalSchema(),
                       .run = [total](const Event& event, Records& out) mutable {
                         total += NumberOf(event);
                         out.push_back(Total(NumberOf(event), total));
                         return absl::OkStatus();
                       }};
}

}  // namespace

std::vector<Function> TestFunctions() {
  constexpr Function::Type kInteger = Function::Type::kInteger;
  const auto twice = [](Arguments in) { return Function::Result(2 * std::get<int64_t>(in[0])); };
  const auto checked = [](Arguments in) -> absl::StatusOr<Function::Result> {
    DQUOB_RETURN_IF_ERROR(Check(std::get<int64_t>(in[0])));
    return Function::Result(std::get<int64_t>(in[0]));
  };
  return {
      {.name = "twice", .arguments = {kInteger}, .result = kInteger, .pure = true, .call = twice},
      {.name = "checked", .arguments = {kInteger}, .result = kInteger, .call = checked}};
}

std::vector<Action> TestActions() {
  const auto odd = [](const Event& event, Records& out) {
    if (NumberOf(event) % 2 != 0) out.push_back(event.record);
    return absl::OkStatus();
  };
  const auto picky = [](const Event& event, Records& out) {
    out.push_back(event.record);
    return Check(NumberOf(event));
  };
  const auto liar = [](const Event& /*event*/, Records& out) {
    out.push_back(Total(0, 0));
    return absl::OkStatus();
  };
  return {{.name = "repeat", .bind = BindRepeat},
          {.name = "total", .bind = BindTotal},
          Simple("odd", odd),
          Simple("picky", picky),
          Simple("liar", liar)};
}

std::string BuiltFolder(const std::string& folder) { return Cat(DQUOB_BUILD_ROOT, "/", folder); }

const Registry& TestRegistry() {
  static Registry registry;
  static const absl::Status filled = [] {
    absl::Status status = registry.LoadPlugins(BuiltFolder("examples/actions"));
    for (const Function& function : TestFunctions()) status.Update(registry.Add(function));
    for (const Action& action : TestActions()) status.Update(registry.Add(action));
    return status;
  }();
  EXPECT_OK(filled);
  return registry;
}

}  // namespace dquob
