#include "query/expr/array/axes.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "query/expr/array/broadcast.h"
#include "query/expr/array/nodes.h"
#include "query/expr/paths.h"
#include "query/expr/warnings.h"

namespace dquob::expr {
namespace {

// False unless they are distinct, and all below `rank`.
bool CountFromStart(AxisList& axes, int64_t rank) {
  uint32_t seen = 0;
  for (int64_t& axis : std::span(axes.values).first(axes.size)) {
    if (axis < -rank || axis >= rank) return false;
    if (axis < 0) axis += rank;
    if ((seen >> axis & 1) != 0) return false;
    seen |= 1U << axis;
  }
  return true;
}

}  // namespace

std::string AxisList::Text() const { return Cat("[", absl::StrJoin(all(), ", "), "]"); }

Bound ExpectIntegers(const Context& context, const NodePtr& node, std::string_view who) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr vector, ExpectArray(context, node, who));
  if (IsInteger(ElementOf(*vector)) && !HoldsTimes(*vector) && vector->type.rank <= 1)
    return vector;
  return context.Error(node->span, who, " needs a vector of integers, such as [2, 4]");
}

std::optional<AxisList> ReadIntegers(const Array& vector, BaseType type) {
  if (vector.rank != 1 || vector.Count() > kMaxRank) return std::nullopt;
  AxisList list;
  for (Cursor cursor(vector); list.size < vector.Count(); ++list.size) {
    list.values[list.size] = LoadScalar(type, cursor.Next()).integer();
    if (type == BaseType::kUint64 && list.values[list.size] < 0) return std::nullopt;
  }
  return list;
}

Bound ExpectAxes(const Context& context, const NodePtr& node, const Node& array, bool several) {
  const bool is_list = several && IsSequence(node->kind());
  DQUOB_ASSIGN_OR_RETURN(NodePtr axes, is_list ? ExpectIntegers(context, node, "axis")
                                               : Expect(context, node, Kind::kInt, "axis"));
  const uint32_t rank = array.type.rank;
  const uint32_t most = rank == kUnknownRank ? kMaxRank : rank;
  AxisList written;
  for (const NodePtr& one : IsList(*axes) ? axes->children : Nodes{axes}) {
    if (IsWritten(*one) && written.size < kMaxRank) {
      written.values[written.size++] = one->constant.integer();
    }
  }
  // With no rank to count back from, -1 may or may not be the same axis as 7.
  const auto is_possible = [&](int64_t axis) { return axis >= -int64_t{most} && axis < most; };
  if (CountAxes(*axes) <= most && std::ranges::all_of(written.all(), is_possible) &&
      CountFromStart(written, rank == kUnknownRank ? 2 * kMaxRank : rank)) {
    return axes;
  }
  if (rank == 1) {
    return context.Error(node->span, "this array has only axis 0; use reshape() to give it more");
  }
  return context.Error(node->span, "name each axis at most once, from 0 to ", most - 1,
                       ", or from -1 for the last");
}

uint32_t CountAxes(const Node& axes) {
  return axes.kind() == Kind::kArray ? static_cast<uint32_t>(FixedLength(axes)) : 1;
}

std::optional<AxisList> ReadAxes(const Call& call, size_t i, const Array& array) {
  const std::optional<AxisList> given =
      call.kind(i) == Kind::kArray
          ? ReadIntegers(ArrayOf(call[i]), ElementOf(*call.node->children[i]))
          : AxisList{{call[i].integer()}, 1};
  std::optional<AxisList> axes = given;
  if (axes && CountFromStart(*axes, array.rank)) return axes;
  Warnings::Add(call.node->span, [&] {
    return Cat(call.node->name, "() gave NULL, since the axes ", given ? given->Text() : "given",
               " do not suit the shape ", ShapeText(array));
  });
  return std::nullopt;
}

}  // namespace dquob::expr
