#include "tests/support/samples.h"

#include "dquob/record_builder.h"
#include "tests/support/status_matchers.h"

namespace dquob {

const Schema& SampleSchema() {
  static const Schema* const schema =
      new Schema(Must(Schema::FromText("table Sample { n: long; key: int; pad: [ubyte]; }")));
  return *schema;
}

Record Sample(int64_t n, size_t pad_bytes) {
  RecordBuilder builder(SampleSchema());
  builder.Set("n", n).Set("key", n % 3);
  builder.Set("pad", std::vector<uint8_t>(pad_bytes, static_cast<uint8_t>(n)));
  return Must(builder.Finish());
}

std::string Spell(const Item& item) {
  if (const Event* event = item.event()) return Cat(Must(event->record["n"].Get<int64_t>()));
  if (const Gap* gap = item.gap()) return gap->count ? Cat("gap ", *gap->count) : "gap";
  if (const End* end = item.end()) {
    return end->status.ok() ? "end" : Cat("failed: ", end->status.message());
  }
  return Cat("progress ", item.progress()->time_ns, " ", item.progress()->step);
}

std::vector<std::string> NumbersThenEnd(int64_t from, int64_t to) {
  std::vector<std::string> items;
  for (int64_t n = from; n < to; ++n) items.push_back(Cat(n));
  items.emplace_back("end");
  return items;
}

}  // namespace dquob
