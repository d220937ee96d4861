#include "store/jetstream/work_meter.h"

#include <utility>

namespace dquob::jetstream {

void WorkMeter::Tally::Add(const std::vector<Item>& items) {
  for (const Item& item : items) {
    if (const Event* event = item.event()) {
      ++events;
      bytes += event->record.bytes().size();
    } else if (const Gap* gap = item.gap(); gap && gap->reason == Gap::Reason::kActionFailed) {
      failures += gap->count.value_or(1);
    }
  }
}

void WorkMeter::CountInput(const std::vector<Item>& items) {
  MutexLock lock(mutex_);
  reading_.in.Add(items);
}

void WorkMeter::CountResults(const std::vector<Item>& items, Nanos spent) {
  MutexLock lock(mutex_);
  reading_.out.Add(items);
  reading_.spent += spent;
}

void WorkMeter::SetWaiting(std::string why) {
  MutexLock lock(mutex_);
  reading_.waiting = std::move(why);
}

WorkMeter::Reading WorkMeter::Read() const {
  MutexLock lock(mutex_);
  return reading_;
}

}  // namespace dquob::jetstream
