// The checksum of a query's results, in any order. flink/ChecksumSink.java computes the same.
#ifndef DQUOB_BENCH_NEXMARK_TALLY_H_
#define DQUOB_BENCH_NEXMARK_TALLY_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "dquob/record.h"
#include "dquob/schema.h"
#include "flatbuffers/reflection.h"

namespace dquob::nexmark {

// What the checksum covers; queries.py explains each.
enum class Check : uint8_t { kRows, kLatest, kCounts };

// It covers each number, and the length and the ends of each text.
class Tally {
 public:
  // The columns of `schema` must be 64-bit numbers and text.
  Tally(const Schema& schema, Check check) : check_(check) {
    const auto& fields = *reflection::GetSchema(schema.binary().data())->root_table()->fields();
    columns_.resize(fields.size());
    for (const reflection::Field* field : fields) {
      columns_[field->id()] = {field->offset(), field->type()->base_type()};
    }
  }

  void Add(const Record& record) {
    const flatbuffers::Table& row = *record.As<flatbuffers::Table>();
    const size_t hashed = check_ == Check::kCounts ? 1 : columns_.size();
    uint64_t hash = 0;
    for (size_t i = 0; i < hashed; ++i) {
      hash = (hash + WordOf(row, columns_[i])) * 0x9e3779b97f4a7c15;
      hash ^= hash >> 32;
    }
    const uint64_t weight = check_ == Check::kCounts ? WordOf(row, columns_[1]) : 1;
    results_ += weight;
    checksum_ += weight * hash;
    if (check_ != Check::kLatest) return;
    const auto [latest, is_first] = latest_.try_emplace(WordOf(row, columns_[0]), hash);
    if (is_first) return;
    --results_;
    checksum_ -= latest->second;
    latest->second = hash;
  }

  uint64_t results() const { return results_; }
  uint32_t checksum() const { return checksum_ >> 32; }

 private:
  struct Column {
    flatbuffers::voffset_t field = 0;
    reflection::BaseType type = reflection::None;
  };

  static uint64_t WordOf(const flatbuffers::Table& row, Column column) {
    // Two engines may round the last digit of a mean differently.
    if (column.type == reflection::Double) {
      return std::bit_cast<uint32_t>(static_cast<float>(row.GetField<double>(column.field, 0)));
    }
    if (column.type != reflection::String) return row.GetField<uint64_t>(column.field, 0);
    const auto* text = row.GetPointer<const flatbuffers::String*>(column.field);
    if (text == nullptr || text->size() == 0) return 0;
    const uint64_t size = text->size();
    return size << 16 | uint64_t{text->Data()[0]} << 8 | text->Data()[size - 1];
  }

  const Check check_;
  std::vector<Column> columns_;
  absl::flat_hash_map<uint64_t, uint64_t> latest_;  // The hash of a row, by its first column.
  uint64_t results_ = 0;
  uint64_t checksum_ = 0;
};

}  // namespace dquob::nexmark

#endif  // DQUOB_BENCH_NEXMARK_TALLY_H_
