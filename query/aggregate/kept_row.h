#ifndef DQUOB_QUERY_AGGREGATE_KEPT_ROW_H_
#define DQUOB_QUERY_AGGREGATE_KEPT_ROW_H_

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dquob/item.h"
#include "dquob/record.h"
#include "query/expr/type.h"
#include "query/expr/value.h"

namespace dquob::aggregate {

// One row, as a group takes it.
struct Contribution {
  std::span<const Event* const> events;    // By input; null for one that is absent.
  std::span<const expr::Value> arguments;  // By call.
};

// The calls of first(), or else those of last(). They all answer from one row.
struct Picks {
  struct Pick {
    size_t call;
    expr::Kind kind;
  };

  std::vector<Pick> picks;
  bool last = false;
  bool in_place = false;  // Some value is a table or vector, which lies in its record.
};

// The first or last row of a group so far.
//
// Rows are in the order of their events, input by input: as published if they have one producer,
// and otherwise by time. Rows that tie are in the order of their values. So the order in which a
// join finds them does not matter.
class KeptRow {
 public:
  KeptRow() = default;
  KeptRow(const KeptRow&) = delete;
  KeptRow& operator=(const KeptRow&) = delete;

  // `picks` is the same at each call.
  void Offer(const Picks& picks, const Contribution& row);

  // By pick. Valid until the next Offer.
  std::span<const expr::Value> values() const { return values_; }
  // With itself.
  size_t HeldBytes() const;

 private:
  struct Place {
    static Place Of(const Event* event);
    std::strong_ordering Compare(const Place& other) const;

    bool present = false;
    uint64_t epoch = 0;
    uint64_t sequence = 0;
    int64_t time_ns = 0;
  };

  // Where `row` stands, beside the one that is kept.
  std::strong_ordering Compare(const Picks& picks, const Contribution& row) const;
  void Keep(const Picks& picks, const Contribution& row);
  void KeepRecords(const Picks& picks, const Contribution& row);

  std::vector<Place> places_;  // By input.
  std::vector<expr::Value> values_;
  // What `values_` point into.
  std::vector<std::string> texts_;  // By pick.
  std::vector<Record> records_;     // By input.
};

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_KEPT_ROW_H_
