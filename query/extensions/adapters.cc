#include "query/extensions/adapters.h"

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/extensions/host.h"
#include "query/extensions/places.h"
#include "query/extensions/values.h"

namespace dquob {
namespace {

// An action as one rule uses it.
class BoundAction {
 public:
  BoundAction(const dquob_action& action, const Schema& input, std::span<const Parameter> arguments)
      : action_(action), input_(input), parameters_(arguments.begin(), arguments.end()) {
    for (const Parameter& parameter : parameters_) arguments_.push_back(ToPluginValue(parameter));
    host_.arguments = arguments_.data();
    host_.argument_count = arguments_.size();
    host_.input = &input_;
    host_.output = input;
  }
  BoundAction(const BoundAction&) = delete;
  BoundAction& operator=(const BoundAction&) = delete;
  ~BoundAction() {
    if (action_.release != nullptr && host_.state != nullptr) action_.release(host_.state);
  }

  // The type of the results.
  absl::StatusOr<Schema> Bind() {
    if (action_.bind != nullptr) {
      action_.bind(&host_);
    } else if (!arguments_.empty()) {
      return Invalid("takes no arguments");
    }
    DQUOB_RETURN_IF_ERROR(host_.status);
    host_.phase = Host::kRun;
    return host_.output;
  }

  absl::Status Run(const Event& event, std::vector<Record>& out) {
    host_.record = event.record.bytes().data();
    host_.record_size = event.record.bytes().size();
    host_.time_ns = event.envelope.time_ns;
    host_.step = event.envelope.step;
    host_.sequence = event.envelope.sequence;
    host_.event = &event;
    host_.emitted = &out;
    action_.run(&host_);
    host_.copies.clear();
    // Fields that were set and not emitted must not reach the next event's record.
    if (std::exchange(host_.building, false)) host_.builder.reset();
    return std::exchange(host_.status, absl::OkStatus());
  }

 private:
  const dquob_action action_;
  const PluginSchema input_;
  const std::vector<Parameter> parameters_;
  std::vector<dquob_value> arguments_;  // These point into `parameters_`.
  Host host_{Host::kBind};
};

absl::StatusOr<Function::Result> Call(void (*call)(dquob_call*),
                                      std::span<const Function::Type> types,
                                      std::span<const Function::Argument> arguments) {
  // Several threads may be in one function, and a call should not have to allocate.
  thread_local std::vector<dquob_value> values;
  values.clear();
  for (size_t i = 0; i < arguments.size(); ++i) {
    values.push_back(ToPluginValue(arguments[i], types[i]));
  }
  Host host(Host::kFunction);
  host.arguments = values.data();
  host.argument_count = values.size();
  call(&host);
  DQUOB_RETURN_IF_ERROR(host.status);
  return std::move(host.result);
}

}  // namespace

absl::StatusOr<Function> Adapt(const dquob_function& function) {
  if (function.name == nullptr || function.call == nullptr) {
    return Invalid("a function lacks its `name` or `call`");
  }
  if (function.arguments == nullptr && function.argument_count > 0) {
    return Invalid("function '", function.name, "' lacks its `arguments`");
  }
  Function adapted{
      .name = function.name, .pure = function.pure != 0, .takes_null = function.takes_null != 0};
  const auto type_of = [&](uint32_t code) -> absl::StatusOr<Function::Type> {
    const absl::StatusOr<Function::Type> type = FunctionType(code);
    return type.ok() ? type : Prefixed(Cat("function '", function.name, "'"), type.status());
  };
  DQUOB_ASSIGN_OR_RETURN(adapted.result, type_of(function.result));
  for (const uint32_t code : std::span(function.arguments, function.argument_count)) {
    DQUOB_ASSIGN_OR_RETURN(adapted.arguments.emplace_back(), type_of(code));
  }
  adapted.call = [call = function.call,
                  types = adapted.arguments](std::span<const Function::Argument> arguments) {
    return Call(call, types, arguments);
  };
  return adapted;
}

absl::StatusOr<Action> Adapt(const dquob_action& action) {
  if (action.name == nullptr || action.run == nullptr) {
    return Invalid("an action lacks its `name` or `run`");
  }
  auto bind = [action](const Schema& input,
                       std::span<const Parameter> arguments) -> absl::StatusOr<Action::Bound> {
    auto bound = std::make_shared<BoundAction>(action, input, arguments);
    DQUOB_ASSIGN_OR_RETURN(Schema output, bound->Bind());
    return Action::Bound{.output = std::move(output),
                         .run = [bound](const Event& event, std::vector<Record>& out) {
                           return bound->Run(event, out);
                         }};
  };
  return Action{.name = action.name, .pure = action.pure != 0, .bind = bind};
}

}  // namespace dquob
