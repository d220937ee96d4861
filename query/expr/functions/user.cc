#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "query/expr/array/hooks.h"
#include "query/expr/functions/builtin.h"

namespace dquob::expr {
namespace {

using UserType = Function::Type;

// Nothing is known of its cost, so it goes after what is built in.
constexpr uint64_t kUserCost = 200;

struct CallState {
  std::vector<Function::Argument> arguments;
  Function::Result result;  // Holds the text or elements that the value points to.
};

ValueType TypeOf(UserType type) {
  const auto vector_of = [](BaseType element) {
    return ValueType::Stored({}, {.base = BaseType::kVector, .element = element});
  };
  switch (type) {
    case UserType::kBool:
      return ValueType::Of(Kind::kBool);
    case UserType::kInteger:
      return ValueType::Of(Kind::kInt);
    case UserType::kDouble:
      return ValueType::Of(Kind::kDouble);
    case UserType::kString:
      return ValueType::Of(Kind::kText);
    case UserType::kTimestamp:
      return ValueType::Of(Kind::kTimestamp);
    case UserType::kIntegerArray:
      return vector_of(BaseType::kInt64);
    case UserType::kFloatArray:
      return vector_of(BaseType::kFloat);
    case UserType::kDoubleArray:
      break;
  }
  return vector_of(BaseType::kDouble);
}

// A verified record's vectors are aligned.
template <typename T>
std::span<const T> Elements(const Value& vector) {
  if (vector.length() == 0) return {};
  return {reinterpret_cast<const T*>(vector.address()), vector.length()};
}

Function::Argument ToArgument(UserType type, const Value& value) {
  if (value.null()) return {};
  switch (type) {
    case UserType::kBool:
      return value.boolean();
    case UserType::kDouble:
      return value.real();
    case UserType::kString:
      return value.text();
    case UserType::kIntegerArray:
      return Elements<int64_t>(value);
    case UserType::kFloatArray:
      return Elements<float>(value);
    case UserType::kDoubleArray:
      return Elements<double>(value);
    default:
      return value.integer();
  }
}

struct ResultReader {
  Value operator()(std::monostate /*null*/) const { return {}; }
  Value operator()(bool value) const { return Value::Bool(value); }
  Value operator()(int64_t value) const { return Value::Int(value); }
  Value operator()(double value) const { return Value::Real(value); }
  Value operator()(const std::string& text) const {
    return Fits(text.size()) ? Value::Text(text) : Value();
  }
  template <typename T>
  Value operator()(const std::vector<T>& elements) const {
    if (!Fits(elements.size() * sizeof(T))) return {};
    return Value::Vector(reinterpret_cast<const uint8_t*>(elements.data()),
                         static_cast<uint32_t>(elements.size()));
  }

  bool Fits(size_t bytes) const {
    if (bytes <= std::numeric_limits<int32_t>::max()) return true;
    call.frame->Fail(absl::ResourceExhaustedError(
        Cat(call.node->name, ": the result passes the limit of 2 GiB")));
    return false;
  }

  const Call& call;
};

Value CallUser(const Call& call) {
  const auto& function = call.data<Function>();
  auto& state = *static_cast<CallState*>(call.state);
  state.arguments.resize(call.size);
  for (size_t i = 0; i < call.size; ++i) {
    state.arguments[i] = ToArgument(function.arguments[i], call[i]);
  }
  absl::StatusOr<Function::Result> result = function.call(state.arguments);
  if (!result.ok()) return call.frame->Fail(result.status());
  state.result = *std::move(result);
  return std::visit(ResultReader{call}, state.result);
}

}  // namespace

Bound BindUserFunction(const Context& context, std::shared_ptr<const Function> function,
                       Nodes arguments, Span span) {
  const std::string who = Cat(function->name, "()");
  const size_t count = function->arguments.size();
  if (arguments.size() != count) {
    return context.Error(span, who, " takes ", count, count == 1 ? " argument" : " arguments",
                         ", not ", arguments.size());
  }
  for (size_t i = 0; i < count; ++i) {
    const ValueType wanted = TypeOf(function->arguments[i]);
    const auto as_array = [&](const NodePtr& value) -> Bound {
      if (value->kind() == Kind::kNull) return MakeConstant(wanted, Value(), value->span);
      return BindArrayArgument(context, value, wanted.stored.element);
    };
    DQUOB_ASSIGN_OR_RETURN(arguments[i], wanted.kind == Kind::kVector
                                             ? ForEachMember(arguments[i], as_array)
                                             : Expect(context, arguments[i], wanted.kind, who));
    DQUOB_ASSIGN_OR_RETURN(arguments[i], Settle(context, arguments[i]));
  }
  Node node{.op = Op::kCall,
            .type = TypeOf(function->result),
            .children = std::move(arguments),
            .span = span,
            .facts = {.cost = kUserCost,
                      .inline_safe = false,
                      .pure = function->pure,
                      .calls_user = true},
            .name = function->name,
            .kernel = CallUser,
            .strict = !function->takes_null,
            .make_state = [] { return std::make_shared<CallState>(); }};
  node.data = std::move(function);
  return Make(std::move(node));
}

}  // namespace dquob::expr
