#include "tests/simulator/readings.h"

#include <numeric>
#include <vector>

#include "base/status.h"
#include "dquob/record_builder.h"
#include "dquob/value_view.h"

namespace dquob::sim {

const Schema& ReadingSchema() {
  static const Schema* const schema = new Schema(
      Schema::FromText("table Reading { id: long; t: long; s: long; key: long; v: [long]; }")
          .value());
  return *schema;
}

ChannelOptions ReadingOptions() { return {.time = "t", .step = "s"}; }

Record ToRecord(const Reading& reading) {
  RecordBuilder builder(ReadingSchema());
  builder.Set("id", reading.id).Set("t", reading.time).Set("s", reading.time);
  std::vector<int64_t> v(32, reading.id);
  std::iota(v.begin(), v.begin() + 8, 0);
  return builder.Set("key", reading.key).Set("v", v).Finish().value();
}

Row ToRow(const Event& event) {
  const int64_t id = event.record["id"].Get<int64_t>().value_or(-1);
  const absl::StatusOr<int64_t> edition = event.record["edition"].Get<int64_t>();
  return edition.ok() ? Row{id, Cat("event ", id), *edition} : Row{id, event.record.ToJson()};
}

}  // namespace dquob::sim
