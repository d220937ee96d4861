// Keeping the rule book in the node's state folder, and taking it up again.
#include <utility>

#include "base/status.h"
#include "quoblet/client/remote_stream.h"
#include "quoblet/rules/kept_rules.h"
#include "quoblet/rules/rule_book.h"
#include "quoblet/rules/state_folder.h"

namespace dquob {

absl::Status RuleBook::Restore() {
  if (settings_.options.state_dir.empty()) return absl::OkStatus();
  for (auto& [name, rule] : rules_) {
    rule.origin = DeployedRule::Origin::kNode;
    own_rules_[name] = rule.running->enabled();
  }
  DQUOB_ASSIGN_OR_RETURN(std::unique_ptr<StateFolder> folder,
                         StateFolder::Open(settings_.options.state_dir));
  DQUOB_ASSIGN_OR_RETURN(const std::optional<std::string> file, folder->Read());
  if (const absl::Status taken = file ? TakeUp(*file) : absl::OkStatus(); !taken.ok()) {
    return absl::FailedPreconditionError(
        Cat("cannot use ", folder->file(), ": ", taken.message(),
            ". It was left as it is; move it away to start with no rules"));
  }
  // Only now, so that nothing is written over a file that could not be read.
  folder_ = std::move(folder);
  Review();
  return absl::OkStatus();
}

absl::Status RuleBook::TakeUp(std::string_view file) {
  DQUOB_ASSIGN_OR_RETURN(std::vector<KeptRule> kept, DecodeKeptRules(file));
  for (KeptRule& rule : kept) {
    const bool enabled = rule.state == KeptRule::State::kEnabled;
    const auto own = rules_.find(rule.name);
    if (rule.text.empty() && rule.state != KeptRule::State::kDropped) {
      // Another version of dquob may have had housekeeping rules that this one has not.
      if (own == rules_.end()) continue;
      own->second.running->SetEnabled(enabled);
      graph_.Set(rule.name, own->second.sources, own->second.switches);
    } else if (rule.state != KeptRule::State::kDropped) {
      DQUOB_ASSIGN_OR_RETURN(const Script script, Script::Parse(rule.text, rule.name));
      AddWaiting(rule.name, {script, std::move(rule.parameters)}, enabled);
      rules_.at(rule.name).origin = DeployedRule::Origin::kRestored;
      rules_.at(rule.name).author = rule.author;
    } else if (own != rules_.end()) {
      Apply(rule.name, Input::kDrop);
    }
  }
  StreamBatch nothing_to_ask;
  Relink(nothing_to_ask);
  return absl::OkStatus();
}

std::string RuleBook::Snapshot() const {
  std::vector<KeptRule> kept;
  for (const auto& [name, rule] : rules_) {
    const bool enabled = rule.running->enabled();
    const auto state = enabled ? KeptRule::State::kEnabled : KeptRule::State::kDisabled;
    if (rule.origin != DeployedRule::Origin::kNode) {
      kept.push_back({name, state, rule.text, rule.parameters, rule.author});
    } else if (enabled != own_rules_.at(name)) {
      kept.push_back({name, state});
    }
  }
  for (const auto& [name, enabled] : own_rules_) {
    if (!rules_.contains(name)) kept.push_back({name, KeptRule::State::kDropped});
  }
  return EncodeKeptRules(kept);
}

void RuleBook::Keep(const Done<>& done) {
  if (folder_ == nullptr) return done(absl::OkStatus());
  // What `done` holds belongs to the loop, so the folder's thread must not be left with a copy.
  const uint64_t id = ++last_keeping_;
  keeping_[id] = done;
  folder_->Write(Snapshot(), [this, id](const absl::Status& status) {
    env_.loop().Post([this, id, status] {
      if (const auto waiting = keeping_.extract(id)) {
        waiting.mapped()(
            Prefixed("the change is in effect, but may not survive a restart", status));
      }
    });
  });
}

void RuleBook::CloseFolder() {
  // Rules may have switched one another since the last command.
  Keep([](const absl::Status& /*unheard*/) {});
  folder_.reset();
  keeping_.clear();
}

}  // namespace dquob
