#include "query/extensions/guard.h"

#include <algorithm>
#include <exception>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/status.h"

namespace dquob {
namespace {

// What `call` returns, or what it throws as an error.
template <typename Call>
auto Catching(Call call) -> decltype(call()) {
  try {
    return call();
  } catch (const std::exception& exception) {
    return absl::UnknownError(exception.what());
  } catch (...) {
    return absl::UnknownError("threw an exception");
  }
}

absl::Status CheckName(const char* kind, const std::string& name) {
  const auto in_word = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  if (name.empty() || absl::ascii_isdigit(name[0]) || !std::ranges::all_of(name, in_word)) {
    return Invalid("'", name, "' cannot name ", kind,
                   "; use letters, digits and '_', and do not begin with a digit");
  }
  return absl::OkStatus();
}

bool Holds(const Function::Result& result, Function::Type type) {
  switch (type) {
    case Function::Type::kBool:
      return std::holds_alternative<bool>(result);
    case Function::Type::kInteger:
    case Function::Type::kTimestamp:
      return std::holds_alternative<int64_t>(result);
    case Function::Type::kDouble:
      return std::holds_alternative<double>(result);
    case Function::Type::kString:
      return std::holds_alternative<std::string>(result);
    case Function::Type::kIntegerArray:
      return std::holds_alternative<std::vector<int64_t>>(result);
    case Function::Type::kFloatArray:
      return std::holds_alternative<std::vector<float>>(result);
    case Function::Type::kDoubleArray:
      return std::holds_alternative<std::vector<double>>(result);
  }
  return false;
}

// Readers trust a channel's records to be of its type, and check them no further.
absl::Status CheckRecords(const std::vector<Record>& records, const Schema& declared) {
  for (const Record& record : records) {
    if (!record) return absl::InternalError("gave an empty Record");
    if (record.schema().fingerprint() != declared.fingerprint()) {
      return absl::InternalError(Cat("gave a record of type ", record.schema().name(),
                                     ", which is not the type it declared, ", declared.name()));
    }
  }
  return absl::OkStatus();
}

Action::Bound GuardBound(const std::string& name, const Schema& input, Action::Bound bound) {
  const Schema output = bound.output ? bound.output : input;
  auto run = [name, output, run = std::move(bound.run)](const Event& event,
                                                        std::vector<Record>& out) {
    absl::Status status = Catching([&] { return run(event, out); });
    if (status.ok()) status = CheckRecords(out, output);
    if (!status.ok()) out.clear();
    return Prefixed(name, status);
  };
  return {.output = output, .run = std::move(run)};
}

}  // namespace

absl::StatusOr<Function> Guarded(Function function) {
  DQUOB_RETURN_IF_ERROR(CheckName("a function", function.name));
  if (!function.call) return Invalid("function '", function.name, "' has no `call`");
  function.call =
      [name = function.name, type = function.result, call = std::move(function.call)](
          std::span<const Function::Argument> arguments) -> absl::StatusOr<Function::Result> {
    absl::StatusOr<Function::Result> result = Catching([&] { return call(arguments); });
    if (!result.ok()) return Prefixed(name, result.status());
    if (!std::holds_alternative<std::monostate>(*result) && !Holds(*result, type)) {
      return absl::InternalError(Cat(name, ": gave a value that is not of the type it declared"));
    }
    return result;
  };
  return function;
}

absl::StatusOr<Action> Guarded(Action action) {
  DQUOB_RETURN_IF_ERROR(CheckName("an action", action.name));
  if (!action.bind) return Invalid("action '", action.name, "' has no `bind`");
  action.bind = [name = action.name, bind = std::move(action.bind)](
                    const Schema& input,
                    std::span<const Parameter> arguments) -> absl::StatusOr<Action::Bound> {
    absl::StatusOr<Action::Bound> bound = Catching([&] { return bind(input, arguments); });
    if (!bound.ok()) return Prefixed(name, bound.status());
    if (!bound->run) return Invalid(name, ": `bind` gave no `run`");
    return GuardBound(name, input, *std::move(bound));
  };
  return action;
}

}  // namespace dquob
