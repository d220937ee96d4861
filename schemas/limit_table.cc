#include "schemas/limit_table.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/option_names.h"
#include "base/status.h"
#include "schemas/model.h"

namespace dquob {
namespace {

constexpr LimitEntry kLimitTable[] = {
    {"event_bytes", &Limits::event_bytes, true, kMaxRecordBytes},
    {"query_bytes", &Limits::query_bytes, true, uint64_t{256} << 20},
    {"query_depth", &Limits::query_depth, false, 1000},
    {"schema_bytes", &Limits::schema_bytes, true, kMaxSchemaBytes},
    {"schema_depth", &Limits::schema_depth, false, kMaxTableDepth + kMaxStructDepth},
    {"peers", &Limits::peers},
    {"subscriptions", &Limits::subscriptions},
    {"queue_bytes", &Limits::queue_bytes, true},
    {"rules", &Limits::rules},
    {"channels", &Limits::channels},
    {"query_memory", &Limits::query_memory, true},
    {"work", &Limits::work},
    // The length of a computed text has 32 bits.
    {"work_memory", &Limits::work_memory, true, UINT32_MAX},
    {"fan_out", &Limits::fan_out},
};
static_assert(std::size(kLimitTable) == sizeof(Limits) / sizeof(uint64_t));

// As --limit reads it.
std::string Amount(const LimitEntry& entry, uint64_t value) {
  std::string_view unit;
  for (const std::string_view larger : {"KiB", "MiB", "GiB"}) {
    if (!entry.in_bytes || value % 1024 != 0) break;
    value /= 1024;
    unit = larger;
  }
  return Cat(value, unit);
}

// Counts each type where it is nearest to the root, so a type may hold itself.
uint64_t SchemaDepth(const SchemaModel& model) {
  std::vector<bool> seen_objects(model.objects.size());
  std::vector<bool> seen_unions(model.enums.size());
  std::vector<int32_t> next;
  const auto reach = [&](int32_t object) {
    if (object < 0 || seen_objects[object]) return;
    seen_objects[object] = true;
    next.push_back(object);
  };
  const auto follow = [&](const Field& field) {
    const Type& type = field.type;
    const BaseType held = type.element != BaseType::kNone ? type.element : type.base;
    reach(held == BaseType::kObject ? type.index : field.nested_root);
    if (held != BaseType::kUnion || seen_unions[type.index]) return;
    seen_unions[type.index] = true;
    for (const EnumValue& value : model.enums[type.index].values) {
      if (value.member.base == BaseType::kObject) reach(value.member.index);
    }
  };
  uint64_t depth = 0;
  for (reach(model.root); !next.empty(); ++depth) {
    for (const int32_t object : std::exchange(next, {})) {
      std::ranges::for_each(model.objects[object].fields, follow);
    }
  }
  return depth;
}

}  // namespace

std::span<const LimitEntry> LimitTable() { return kLimitTable; }

const Limits& WidestLimits() {
  static constexpr Limits kWidest = [] {
    Limits limits;
    for (const LimitEntry& entry : kLimitTable) limits.*entry.member = entry.most;
    return limits;
  }();
  return kWidest;
}

absl::Status CheckLimits(const Limits& limits) {
  for (const LimitEntry& entry : kLimitTable) {
    if (limits.*entry.member == 0) return Invalid("the limit ", entry.name, " must be above 0");
    if (limits.*entry.member > entry.most) {
      return Invalid("the limit ", entry.name, " can be at most ", Amount(entry, entry.most));
    }
  }
  return absl::OkStatus();
}

absl::Status PastLimit(const Limits& limits, Limit limit, std::string_view problem) {
  const LimitEntry& entry = *std::ranges::find(kLimitTable, limit, &LimitEntry::member);
  const std::string remedy = limits.*limit >= entry.most
                                 ? Cat(", the most that ", entry.name, " can be")
                                 : Cat("; raise it with ", LimitName(entry.name));
  return absl::ResourceExhaustedError(
      Cat(problem, "; the limit is ", Amount(entry, limits.*limit), remedy));
}

absl::Status EventTooLarge(const Limits& limits, uint64_t bytes) {
  return PastLimit(limits, &Limits::event_bytes, Cat("an event has ", bytes, " bytes"));
}

absl::Status CheckSchemaLimits(const Limits& limits, const Schema& schema) {
  if (const size_t bytes = schema.binary().size(); bytes > limits.schema_bytes) {
    return PastLimit(limits, &Limits::schema_bytes, Cat("the schema has ", bytes, " bytes"));
  }
  if (const uint64_t depth = SchemaDepth(ModelOf(schema)); depth > limits.schema_depth) {
    return PastLimit(limits, &Limits::schema_depth, Cat("the schema is ", depth, " types deep"));
  }
  return absl::OkStatus();
}

}  // namespace dquob
