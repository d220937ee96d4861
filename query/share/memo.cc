#include "query/share/memo.h"

#include <utility>

#include "schemas/trusted_record.h"

namespace dquob {
namespace {

// More than one, so that sweeping outruns adding.
constexpr int kSweptPerEvent = 3;

bool IsSameRecord(const Record& a, const Record& b) {
  return a.bytes().data() == b.bytes().data() && &a.schema() == &b.schema();
}

}  // namespace

void Memo::RemoveUser() {
  if (--users_ > 1) return;
  Entries dropped;
  MutexLock lock(mutex_);
  while (!ready_.empty()) Drop(ready_.begin(), dropped);
}

bool Memo::Run(const Event& event, std::vector<Record>& out, Compute compute) {
  const Envelope& envelope = event.envelope;
  const Key key(event.record.bytes().data(), envelope.producer.epoch(), envelope.sequence,
                envelope.time_ns, envelope.step, envelope.late_time, envelope.late_step);
  Entries dropped;
  Entries::iterator entry;
  {
    MutexLock lock(mutex_);
    if (Recall(key, event, out, dropped)) return true;
    entry = computing_.insert(computing_.end(),
                              {.key = key, .event = TrustedRecord::ToBuffer(event.record).owner()});
    by_key_[key] = entry;
  }
  const bool succeeded = compute(out);
  {
    MutexLock lock(mutex_);
    if (succeeded) {
      Remember(*entry, event, out);
      ready_.splice(ready_.end(), computing_, entry);
    } else {
      Drop(entry, dropped);
    }
    Sweep(dropped);
  }
  settled_.NotifyAll();
  return succeeded;
}

bool Memo::Recall(const Key& key, const Event& event, std::vector<Record>& out, Entries& dropped) {
  auto found = by_key_.find(key);
  for (; found != by_key_.end() && !found->second->is_ready; found = by_key_.find(key)) {
    settled_.Wait(mutex_);
  }
  if (found == by_key_.end()) return false;
  const Entries::iterator entry = found->second;
  const bool is_current = !entry->event.expired();
  if (is_current) {
    for (const Record& result : entry->results) out.push_back(result ? result : event.record);
  }
  if (!is_current || ++entry->takers >= users_) Drop(entry, dropped);
  return is_current;
}

void Memo::Remember(Entry& entry, const Event& event, const std::vector<Record>& results) {
  entry.is_ready = true;
  entry.takers = 1;
  entry.bytes = sizeof(Entry) + sizeof(Key);
  for (const Record& result : results) {
    const bool is_own = IsSameRecord(result, event.record);
    entry.results.push_back(is_own ? Record() : result);
    entry.bytes += sizeof(Record) + (is_own ? 0 : result.bytes().size());
  }
  bytes_ += entry.bytes;
}

void Memo::Sweep(Entries& dropped) {
  while (bytes_ > max_bytes_ && ready_.size() > 1) Drop(ready_.begin(), dropped);
  while (!ready_.empty() && ready_.front().event.expired()) Drop(ready_.begin(), dropped);
  // An old event may live on, as in a window, with many after it gone.
  for (int i = 0; i < kSweptPerEvent && !ready_.empty(); ++i) {
    if (next_to_sweep_ == ready_.end()) next_to_sweep_ = ready_.begin();
    const auto entry = next_to_sweep_++;
    if (entry->event.expired()) Drop(entry, dropped);
  }
}

void Memo::Drop(Entries::iterator entry, Entries& dropped) {
  if (entry->is_ready && entry == next_to_sweep_) ++next_to_sweep_;
  by_key_.erase(entry->key);
  bytes_ -= entry->bytes;
  dropped.splice(dropped.end(), entry->is_ready ? ready_ : computing_, entry);
}

}  // namespace dquob
