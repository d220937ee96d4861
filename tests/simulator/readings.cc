#include "tests/simulator/readings.h"

#include "dquob/record_builder.h"
#include "dquob/value_view.h"

namespace dquob::sim {

const Schema& ReadingSchema() {
  static const Schema* const schema = new Schema(
      Schema::FromText("table Reading { id: long; t: long; s: long; key: long; }").value());
  return *schema;
}

ChannelOptions ReadingOptions() { return {.time = "t", .step = "s"}; }

Record ToRecord(const Reading& reading) {
  RecordBuilder builder(ReadingSchema());
  builder.Set("id", reading.id).Set("t", reading.time).Set("s", reading.time);
  return builder.Set("key", reading.key).Finish().value();
}

Row ToRow(const Event& event) {
  return {event.record["id"].Get<int64_t>().value_or(-1), event.record.ToJson()};
}

}  // namespace dquob::sim
