#include "quoblet/catalog/waits.h"

#include <utility>

#include "quoblet/catalog/lookup.h"

namespace dquob {

void Waits::Until(Condition condition, Instant deadline, Done done,
                  std::vector<std::string> channels) {
  if (condition()) return done(true);
  const uint64_t id = ++last_id_;
  if (channels.empty()) channels.emplace_back();
  for (std::string& topic : channels) {
    topic = LowerCase(topic);
    by_topic_[topic].insert(id);
  }
  waiting_.emplace(id, Waiting{std::move(condition), std::move(done), std::move(channels)});
  loop_.At(deadline, [this, id] { Finish(id, false); });
}

void Waits::Changed() { Mark(""); }

void Waits::Changed(std::string_view channel) {
  Mark("");
  Mark(LowerCase(channel));
}

void Waits::AllChanged() {
  for (const auto& [topic, ids] : by_topic_) Mark(topic);
}

void Waits::Clear() {
  by_topic_.clear();
  waiting_.clear();
}

void Waits::Mark(const std::string& topic) {
  if (!by_topic_.contains(topic)) return;
  if (changed_.empty()) loop_.Post([this] { Review(); });
  changed_.insert(topic);
}

void Waits::Review() {
  // By id, since `done` may add and remove entries.
  std::set<uint64_t> due;
  for (const std::string& topic : std::exchange(changed_, {})) {
    const auto ids = by_topic_.find(topic);
    if (ids != by_topic_.end()) due.insert(ids->second.begin(), ids->second.end());
  }
  for (const uint64_t id : due) {
    const auto entry = waiting_.find(id);
    if (entry != waiting_.end() && entry->second.condition()) Finish(id, true);
  }
}

void Waits::Finish(uint64_t id, bool held) {
  const auto entry = waiting_.extract(id);
  if (entry.empty()) return;
  for (const std::string& topic : entry.mapped().topics) {
    by_topic_[topic].erase(id);
    if (by_topic_[topic].empty()) by_topic_.erase(topic);
  }
  entry.mapped().done(held || entry.mapped().condition());
}

}  // namespace dquob
