// Whatever stands between square brackets after an array.
#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/expr/array/hooks.h"
#include "query/expr/array/nodes.h"
#include "query/expr/array/selection.h"
#include "query/expr/paths.h"

namespace dquob::expr {
namespace {

enum class Sort : uint8_t { kIndex, kSlice, kMask, kPositions };

struct Item {
  Sort sort = Sort::kIndex;
  // Which arguments hold its value, or a slice's start, stop and step. 0 if it is left out.
  std::array<size_t, 3> arguments{};
};

struct SubscriptPlan {
  std::vector<Item> items;
  BaseType element = BaseType::kNone;
  bool holds_references = false;
  bool holds_times = false;
  // NumPy puts the axis of a lone mask or list first if a slice parts it from an index.
  bool moves_selection = false;
};

// As Python slices. False if the step is zero.
bool AddSlice(const Call& call, const Item& item, const Axis& axis, Array& view) {
  const auto [start_at, stop_at, step_at] = item.arguments;
  const auto length = static_cast<int64_t>(axis.length);
  // A longer step would select the same, and could overflow.
  const int64_t step =
      step_at == 0 ? 1 : std::clamp(call[step_at].integer(), -length - 1, length + 1);
  if (step == 0) return false;
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = length + low;
  const auto bound = [&](size_t argument, int64_t otherwise) {
    if (argument == 0) return otherwise;
    const int64_t given = call[argument].integer();
    return std::clamp(given < 0 ? given + length : given, low, high);
  };
  const int64_t start = bound(start_at, step > 0 ? low : high);
  const int64_t stop = bound(stop_at, step > 0 ? high : low);
  const int64_t distance = step > 0 ? stop - start : start - stop;
  const int64_t count = distance > 0 ? (distance - 1) / (step > 0 ? step : -step) + 1 : 0;
  if (count > 0) view.data += start * axis.stride;
  view.AddAxis({static_cast<size_t>(count), count > 1 ? axis.stride * step : axis.stride});
  return true;
}

// Applies the mask or list of `item` to `axis`, and any further axes that a mask covers.
bool Select(const Call& call, const Item& item, uint32_t axis, Array& view) {
  const auto& plan = call.data<SubscriptPlan>();
  Frame& frame = *call.frame;
  // An offset is relative to where it lies, so it cannot be copied.
  if (plan.holds_references && !view.holds_pointers && !MakeContiguous(view, true, frame)) {
    return false;
  }
  const Array& chooser = ArrayOf(call[item.arguments[0]]);
  const bool selected = item.sort == Sort::kMask ? SelectByMask(view, axis, chooser, frame)
                                                 : SelectByPosition(view, axis, chooser, frame);
  if (selected && plan.moves_selection) {
    std::rotate(view.axes.begin(), view.axes.begin() + axis, view.axes.begin() + axis + 1);
  }
  return selected;
}

// False if the result is NULL.
bool Apply(const Call& call, Array& view) {
  const Array& base = ArrayOf(call[0]);
  view = base;
  view.rank = 0;
  uint32_t next = 0;
  std::array<std::pair<const Item*, uint32_t>, kMaxRank> selections;  // With their axes.
  size_t selected = 0;
  for (const Item& item : call.data<SubscriptPlan>().items) {
    if (next == base.rank) return false;
    const Value& value = call[item.arguments[0]];
    if (item.sort == Sort::kSlice) {
      if (!AddSlice(call, item, base.axes[next++], view)) return false;
    } else if (item.sort == Sort::kIndex) {
      const Axis& axis = base.axes[next++];
      const auto length = static_cast<int64_t>(axis.length);
      const int64_t position = value.integer() + (value.integer() < 0 ? length : 0);
      if (position < 0 || position >= length) return false;
      view.data += position * axis.stride;
    } else {
      const uint32_t rank = ArrayOf(value).rank;
      if (rank == 0 || rank > (item.sort == Sort::kMask ? base.rank - next : 1)) return false;
      selections[selected++] = {&item, view.rank};
      for (uint32_t i = 0; i < rank; ++i) view.AddAxis(base.axes[next++]);
    }
  }
  while (next < base.rank) view.AddAxis(base.axes[next++]);
  if (selected == 0) return true;
  // From the last, since a mask of several axes renumbers those after it.
  for (; selected > 0; --selected) {
    const auto [item, axis] = selections[selected - 1];
    if (!Select(call, *item, axis, view)) return false;
  }
  ReleaseOperands(call);
  return true;
}

Value TakeArray(const Call& call) {
  return Apply(call, Result(call)) ? Value::At(&Result(call)) : Value();
}

Value TakeElement(const Call& call) {
  const auto& plan = call.data<SubscriptPlan>();
  Array& view = Result(call);
  if (!Apply(call, view) || view.rank != 0) return {};
  const Value element = LoadElement(view, view.data, plan.element, !plan.holds_references);
  return plan.holds_times ? TimeOrNull(element) : element;
}

class SubscriptBinder {
 public:
  SubscriptBinder(const Context& context, NodePtr base)
      : context_(context), type_(base->type), children_{std::move(base)} {
    plan_.element = type_.stored.element;
    plan_.holds_references = HoldsReferences(type_);
    plan_.holds_times = type_.stored.timestamp;
  }

  absl::Status Add(const Subscript& subscript) {
    Item& item = plan_.items.emplace_back();
    if (subscript.value == nullptr) {
      DQUOB_RETURN_IF_ERROR(AddSliceBounds(subscript, item));
    } else if (IsSequence(subscript.value->kind())) {
      DQUOB_RETURN_IF_ERROR(AddSelection(subscript.value, item));
    } else {
      DQUOB_ASSIGN_OR_RETURN(NodePtr index,
                             Expect(context_, subscript.value, Kind::kInt, "an index"));
      item.arguments[0] = Pass(std::move(index));
      ++used_;
    }
    name_ += Cat(static_cast<int>(item.sort), ":", item.arguments[0], ":", item.arguments[1], ":",
                 item.arguments[2], ",");
    const uint32_t most = type_.rank == kUnknownRank ? kMaxRank : type_.rank;
    if (used_ <= most) return absl::OkStatus();
    return context_.Error(subscript.span, "too many subscripts: the array has ",
                          type_.rank == kUnknownRank ? "at most " : "", most,
                          most == 1 ? " dimension; use reshape() to give it more" : " dimensions");
  }

  NodePtr Finish(Span span) {
    const auto is_slice = [](const Item& item) { return item.sort == Sort::kSlice; };
    const auto first = std::ranges::find_if_not(plan_.items, is_slice);
    const auto gap = std::find_if(first, plan_.items.end(), is_slice);
    plan_.moves_selection = selections_ == 1 && !std::all_of(gap, plan_.items.end(), is_slice);

    const bool rank_known = type_.rank != kUnknownRank && mask_rank_known_;
    const uint32_t rank = rank_known ? type_.rank - used_ + kept_ : kUnknownRank;
    // Where the rank is unknown, indexes alone mean an element; but not a lone index of reshape(),
    // which is hardly used to make one dimension.
    const bool is_element =
        kept_ == 0 && (rank_known ? rank == 0 : used_ > 1 || !IsReshaped(*children_[0]));
    Node node = ArrayCall(name_, is_element ? type_.element() : ArrayType(type_.element(), rank),
                          is_element ? TakeElement : TakeArray, std::move(children_), span,
                          selections_ > 0 ? kScanFacts : kViewFacts);
    node.data = std::make_shared<const SubscriptPlan>(std::move(plan_));
    return Make(std::move(node));
  }

 private:
  size_t Pass(NodePtr argument) {
    children_.push_back(std::move(argument));
    return children_.size() - 1;
  }

  absl::Status AddSliceBounds(const Subscript& subscript, Item& item) {
    item.sort = Sort::kSlice;
    for (size_t i = 0; i < subscript.slice.size(); ++i) {
      if (subscript.slice[i] == nullptr) continue;
      DQUOB_ASSIGN_OR_RETURN(NodePtr bound,
                             Expect(context_, subscript.slice[i], Kind::kInt, "a slice"));
      item.arguments[i] = Pass(std::move(bound));
    }
    ++used_;
    ++kept_;
    return absl::OkStatus();
  }

  absl::Status AddSelection(const NodePtr& value, Item& item) {
    ++selections_;
    DQUOB_ASSIGN_OR_RETURN(NodePtr chooser, ExpectArray(context_, value, "a subscript"));
    const ValueType element = chooser->type.element();
    const uint32_t rank = chooser->type.rank;
    if (element.kind == Kind::kBool) {
      item.sort = Sort::kMask;
      mask_rank_known_ &= rank != kUnknownRank;
    } else if (!IsIntegral(element.kind) || rank > 1) {
      return context_.Error(value->span,
                            "an array in brackets must be a mask, such as v > 0, or a vector of "
                            "integer positions");
    } else if (plan_.holds_references) {
      // Repeating one long string would make a record of any size.
      return context_.Error(value->span,
                            "a list of positions cannot choose strings or tables; use a mask");
    } else {
      item.sort = Sort::kPositions;
      chooser = ConvertArray(chooser, BaseType::kInt64, value->span);
    }
    item.arguments[0] = Pass(std::move(chooser));
    used_ += std::max(rank, 1U);
    ++kept_;
    return absl::OkStatus();
  }

  const Context& context_;
  ValueType type_;
  Nodes children_;
  SubscriptPlan plan_;
  std::string name_ = "subscript ";
  uint32_t used_ = 0;  // The axes that the items so far take.
  uint32_t kept_ = 0;  // The axes that they give.
  uint32_t selections_ = 0;
  bool mask_rank_known_ = true;
};

}  // namespace

Bound BindArraySubscript(const Context& context, const NodePtr& base,
                         std::span<const Subscript> subscripts, Span span) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr array, ExpectArray(context, base, "a slice or mask"));
  const NodePtr& first = subscripts[0].value;
  const bool covers_axes = first != nullptr && IsMask(*first) && first->type.rank != 1;
  SubscriptBinder binder(context, subscripts.size() > 1 || covers_axes ? Shaped(array) : array);
  for (const Subscript& subscript : subscripts) DQUOB_RETURN_IF_ERROR(binder.Add(subscript));
  return binder.Finish(span);
}

NodePtr AsSubarray(const NodePtr& node) {
  if (node->kernel != TakeElement || node->children[0]->type.rank != kUnknownRank) return node;
  auto subarray = std::make_shared<Node>(*node);
  subarray->type = node->children[0]->type;
  subarray->kernel = TakeArray;
  return subarray;
}

bool IsPlainSlice(const Node& array) {
  if (array.kernel != TakeArray || !IsWholeVector(*array.children[0])) return false;
  const Item& item = static_cast<const SubscriptPlan*>(array.data.get())->items[0];
  return item.sort == Sort::kSlice && item.arguments[2] == 0;
}

}  // namespace dquob::expr
