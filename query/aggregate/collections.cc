// string_agg and list.
#include <algorithm>
#include <limits>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "query/aggregate/typed_aggregator.h"
#include "schemas/access.h"
#include "schemas/builder.h"
#include "schemas/timestamp.h"

namespace dquob::aggregate {
namespace {

using expr::Kind;
using expr::Value;

class Collection {
 public:
  static constexpr Growth kGrowth = Growth::kWithRows;
  struct Member {
    std::string key;
    std::string text;
    uint64_t bits = 0;
    uint64_t arrival = 0;
  };
  struct State {
    size_t ExtraBytes() const { return members.capacity() * sizeof(Member) + text_bytes; }

    std::vector<Member> members;
    size_t text_bytes = 0;
  };

  explicit Collection(const Call& call)
      : call_(call), kind_(call.arguments[0]->kind()), codec_(call.order) {}

  void Update(State& state, const Contribution& row) {
    Value value = row.inputs[0];
    // A vector holds no NULL, but one of reals or times has a mark for what is missing.
    if (value.null() && IsFloating(kind_)) {
      value = Value::Real(std::numeric_limits<double>::quiet_NaN());
    }
    if (value.null() && kind_ == Kind::kTimestamp) value = Value::Int(kNotATime);
    if (value.null()) return;
    Member& member = state.members.emplace_back();
    member.key = codec_.Encode({row.inputs + 1, call_.order.size()});
    member.bits = value.bits();
    member.arrival = row.arrival;
    if (kind_ == Kind::kText) member.text = value.text();
    state.text_bytes += member.key.size() + member.text.size();
  }

  static void Merge(State& state, const State& later) {
    state.members.insert(state.members.end(), later.members.begin(), later.members.end());
    state.text_bytes += later.text_bytes;
  }

  Value Finish(State& state, Results& results) {
    std::vector<Member>& members = state.members;
    if (members.empty()) return {};
    const auto place = [](const Member& member) { return std::tie(member.key, member.arrival); };
    if (!std::ranges::is_sorted(members, {}, place)) std::ranges::stable_sort(members, {}, place);
    // As with any value that does not fit its type, the result is then NULL.
    constexpr size_t kMostBytes = size_t{1} << 30;
    if (state.text_bytes + members.size() * call_.separator.size() > kMostBytes) return {};
    return call_.function == Function::kList ? List(members, results) : Text(members, results);
  }

 private:
  Value Text(const std::vector<Member>& members, Results& results) const {
    const auto text = std::make_shared<std::string>(members[0].text);
    for (const Member& member : std::span(members).subspan(1)) {
      text->append(call_.separator).append(member.text);
    }
    results.owned.push_back(text);
    return Value::Text(*text);
  }

  Value List(const std::vector<Member>& members, Results& results) {
    const Field& field = call_.type.model().root_table().fields[0];
    builder_.Clear();
    const Builder::Table table = builder_.StartTable();
    builder_.AddRef(field.offset, Elements(members, field.type.element));
    absl::StatusOr<Record> record =
        builder_.FinishRecord(builder_.EndTable(table), call_.type.schema);
    if (!record.ok()) return {};
    const uint8_t* vector = Follow(FieldAt(Follow(record->bytes().data()), field.offset));
    results.anchors.push_back({.record = *std::move(record)});
    return Value::Vector(VectorData(vector), VectorLength(vector));
  }

  Ref Elements(const std::vector<Member>& members, BaseType type) {
    if (type == BaseType::kString) {
      std::vector<Ref> texts;
      texts.reserve(members.size());
      for (const Member& member : members) texts.push_back(builder_.String(member.text));
      return builder_.RefVector(texts);
    }
    const size_t size = ScalarSize(type);
    const Builder::Space space = builder_.UninitializedVector(members.size(), size, size);
    for (size_t i = 0; i < members.size(); ++i) {
      const Value value = Value::Uint(members[i].bits);
      uint8_t* at = space.data + i * size;
      IsReal(type) ? StoreReal(type, value.real(), at) : StoreInteger(type, value.integer(), at);
    }
    return space.ref;
  }

  Call call_;
  Kind kind_;
  KeyCodec codec_;
  Builder builder_;
};

}  // namespace

std::unique_ptr<Aggregator> MakeCollection(const Call& call) { return MakeTyped<Collection>(call); }

}  // namespace dquob::aggregate
