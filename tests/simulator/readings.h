#ifndef DQUOB_TESTS_SIMULATOR_READINGS_H_
#define DQUOB_TESTS_SIMULATOR_READINGS_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "dquob/item.h"
#include "dquob/publisher.h"
#include "dquob/schema.h"

namespace dquob::sim {

// The one type of event in a simulation. Its record also has a vector `v`: 0 to 7, and then the id
// many times.
struct Reading {
  int64_t id = 0;    // Says whose it is, and differs from every other's.
  int64_t time = 0;  // Its timestamp and its step.
  int64_t key = 0;   // No two rounds share one, so no join can pair their events.
};

inline int64_t ReadingId(size_t round, size_t producer, size_t index) {
  return static_cast<int64_t>(1000 * round + 100 * producer + index);
}

// A result of any query. Each has a column `id`, which is that of an event that went into it.
struct Row {
  // Only an aggregate of no events has none.
  bool has_id() const { return id >= 0; }
  size_t round() const { return static_cast<size_t>(id / 1000); }
  size_t producer() const { return static_cast<size_t>(id / 100 % 10); }
  size_t index() const { return static_cast<size_t>(id % 100); }
  bool operator==(const Row& other) const { return id == other.id && text == other.text; }

  int64_t id = -1;
  std::string text;
  int64_t edition = 0;  // The column of that name, which is no part of `text`.
};

const Schema& ReadingSchema();
ChannelOptions ReadingOptions();
Record ToRecord(const Reading& reading);
Row ToRow(const Event& event);

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_READINGS_H_
