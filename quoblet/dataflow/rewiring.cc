#include "quoblet/dataflow/rewiring.h"

#include <algorithm>
#include <utility>

#include "quoblet/dataflow/running_rule.h"

namespace dquob {

void SetMode(Reader& reader, TapMode mode) {
  if (std::exchange(reader.mode, mode) != mode) reader.feed->SetMode(reader.tap, mode);
}

void FollowProgress(Reader& reader) {
  reader.feed->WantProgress();
  TapMode mode = reader.mode;
  mode.wants_progress = true;
  SetMode(reader, mode);
}

void Rewiring::Succeed(const std::shared_ptr<Task>& task, Generation generation, bool moves_on) {
  successions_.push_back({task, std::move(generation), moves_on});
}

Rewiring::Change& Rewiring::ChangeOf(const Reader& reader) {
  const std::shared_ptr<Channel>& channel = reader.feed->channel();
  const auto [entry, is_new] = change_of_.try_emplace(channel.get(), changes_.size());
  if (is_new) changes_.push_back({reader.feed});
  return changes_[entry->second];
}

Rewiring::Succession* Rewiring::MovingOn(const RunningRule* running_rule) {
  if (running_rule == nullptr) return nullptr;
  const auto found = std::ranges::find(successions_, running_rule->task(), &Succession::task);
  return found != successions_.end() && found->moves_on ? &*found : nullptr;
}

void Rewiring::Replace(const std::vector<Reader>& before, const std::vector<Reader>& after) {
  std::vector<const Reader*> joining;
  joining.reserve(after.size());
  for (const Reader& reader : after) joining.push_back(&reader);

  for (const Reader& old : before) {
    const std::shared_ptr<RunningRule> producer = RuleOf(*old.feed);
    const auto leave = [channel = old.feed->channel(), tap = old.tap] { channel->Detach(tap); };
    const auto sibling = std::ranges::find_if(joining, [&](const Reader* reader) {
      return producer != nullptr && reader->feed != old.feed && RuleOf(*reader->feed) == producer;
    });
    if (Succession* succession = MovingOn(producer.get())) {
      // The old feed still has results to come, from events that its rule has queued.
      succession->generation.on_start.emplace_back(leave);
    } else if (sibling != joining.end()) {
      // Both feeds get each of the rule's results, so the move must fall between two of those.
      const auto move = [leave, channel = (*sibling)->feed->channel(), tap = (*sibling)->tap] {
        leave();
        tap->start().since.reset();
        channel->Attach(tap);
      };
      interjections_.emplace_back([task = producer->task(), move] { task->Interject(move); });
      joining.erase(sibling);
    } else {
      ChangeOf(old).remove.push_back(old.tap);
    }
  }
  for (const Reader* reader : joining) ChangeOf(*reader).add.push_back(reader->tap);
}

void Rewiring::TakeOverFrom(const std::vector<Reader>& before) {
  for (const Change& change : changes_) {
    for (const std::shared_ptr<Tap>& tap : change.add) tap->start() = {.takes_retained = false};
  }
  Replace(before, {});
}

void Rewiring::Commit() && {
  for (Succession& succession : successions_) {
    // A rule must not begin on what one channel has kept for it before it has the others' too.
    succession.task->Hold();
    succession.task->Append(std::move(succession.generation));
  }
  for (const std::function<void()>& interject : interjections_) interject();
  // From the last to the first, so that a rule's readers are in place before it gets an event.
  for (auto change = changes_.rbegin(); change != changes_.rend(); ++change) {
    change->feed->Rewire(change->remove, change->add);
  }
  for (const Succession& succession : successions_) succession.task->Release();
}

}  // namespace dquob
