#include "query/share/signature.h"

#include <cstdint>
#include <type_traits>
#include <variant>

namespace dquob {
namespace {

constexpr uint64_t kMaxSignedNodes = 1 << 16;

template <typename... Scalars>
void SignBits(std::string& signature, Scalars... scalars) {
  (signature.append(reinterpret_cast<const char*>(&scalars), sizeof(scalars)), ...);
}

// Whether what the node does follows from its members and children. An array's plan, for one, is
// known only to its kernel.
bool IsTransparent(const expr::Node& node) {
  if (node.data == nullptr && node.make_state == nullptr) return true;
  return node.op == expr::Op::kConstant || node.op == expr::Op::kIn ||
         node.op == expr::Op::kElement || node.name == "LIKE" || node.name == "ILIKE" ||
         (node.make_state == nullptr && node.name.starts_with("array_"));
}

bool SignNode(const expr::Node& node, std::string& signature) {
  using expr::Op;
  if (!IsTransparent(node)) return false;
  const expr::ValueType& type = node.type;
  SignBits(signature, node.op, type.kind, type.stored.base, type.stored.element, type.stored.index,
           type.stored.days, type.stored.duration);
  if (node.op == Op::kConstant) {
    SignBits(signature, node.constant.null(), node.constant.bits());
    if (node.kind() == expr::Kind::kText) Sign(node.constant.text(), signature);
    return node.constant.null() || IsComparable(node.kind());
  }
  const bool is_of_an_input = node.op == Op::kInput || node.op == Op::kTime ||
                              node.op == Op::kStep || node.op == Op::kSequence ||
                              node.op == Op::kSource;
  SignBits(signature, is_of_an_input ? 0 : node.index, node.comparison, node.kernel,
           static_cast<uint32_t>(node.children.size()));
  Sign(node.field != nullptr ? node.field->name : node.name, signature);
  if (node.op == Op::kInput) SignBits(signature, type.schema.fingerprint());
  for (const expr::NodePtr& child : node.children) {
    if (!SignNode(*child, signature)) return false;
  }
  return true;
}

}  // namespace

std::optional<std::string> SignatureOf(const expr::Node& node) {
  std::string signature;
  if (node.facts.nodes > kMaxSignedNodes || !SignNode(node, signature)) return std::nullopt;
  return signature;
}

void Sign(std::string_view text, std::string& signature) {
  SignBits(signature, static_cast<uint32_t>(text.size()));
  signature.append(text);
}

void SignValue(const ParameterValue& value, std::string& signature) {
  if (const ParameterList* list = value.list()) {
    SignBits(signature, static_cast<uint8_t>(std::variant_size_v<Parameter>), list->size());
    for (const Parameter& choice : *list) SignValue(choice, signature);
    return;
  }
  SignBits(signature, static_cast<uint8_t>(value.index()));
  std::visit(
      [&]<typename T>(const T& held) {
        if constexpr (std::is_same_v<T, std::string>) Sign(held, signature);
        if constexpr (std::is_arithmetic_v<T>) SignBits(signature, held);
      },
      static_cast<const Parameter&>(value));
}

}  // namespace dquob
