#include "channels/index/outline_index.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/inlined_vector.h"
#include "channels/index/range_tree.h"

namespace dquob {
namespace {

// A branch with no more paths than this lists them, as their predicates are quicker than a look-up.
constexpr size_t kMaxListed = 4;
// Each range of a term gets a copy of the terms after it. This bounds the copies of one path.
constexpr size_t kMaxCopies = 4096;

}  // namespace

// What is left of one alternative of an outline, at some depth in the tree.
struct OutlinePath {
  std::pair<uint64_t, size_t> id() const { return {entry->id, alternative}; }
  size_t Width() const { return terms.front().ranges.size() + (terms.front().takes_null ? 1 : 0); }
  bool Ends() const { return terms.empty() || copies * Width() > kMaxCopies; }
  OutlinePath Rest() const { return {entry, alternative, terms.subspan(1), copies * Width()}; }

  OutlineIndex::Entry* entry = nullptr;
  size_t alternative = 0;
  std::span<const KeyTerm> terms;
  size_t copies = 1;
};

namespace {

template <typename Use>
void ForEachPath(OutlineIndex::Entry& entry, const Use& use) {
  if (entry.outline == nullptr) return use(OutlinePath{&entry});
  for (size_t i = 0; i < entry.outline->alternatives.size(); ++i) {
    use(OutlinePath{&entry, i, entry.outline->alternatives[i]});
  }
}

}  // namespace

class OutlineIndex::Branch {
 public:
  struct Search {
    void Take(Entry* entry) const {
      if (std::exchange(entry->last_found, round) != round) found.push_back(entry);
    }

    const uint8_t* record;
    const Envelope& envelope;
    uint64_t round;
    std::vector<Entry*>& found;
  };

  bool empty() const { return listed_.empty() && fork_ == nullptr; }

  void Add(const OutlinePath& path) {
    if (fork_ == nullptr) {
      if (listed_.size() < kMaxListed) return listed_.push_back(path);
      fork_ = std::make_unique<Fork>();
      for (const OutlinePath& listed : std::exchange(listed_, {})) Add(listed);
    }
    if (path.Ends()) {
      fork_->ended.emplace(path.id(), path.entry);
      return;
    }
    const KeyTerm& term = path.terms.front();
    if (path.Width() == 0) return;
    Key& key = fork_->keys[term.key];
    if (key.reader == nullptr) key.reader = term.make_reader();
    for (const KeyRange range : term.ranges) key.ranges[range].Add(path.Rest());
    if (!term.takes_null) return;
    if (key.null == nullptr) key.null = std::make_unique<Branch>();
    key.null->Add(path.Rest());
  }

  void Remove(const OutlinePath& path) {
    // A path that fits no event is in no fork, which may have gone since it was added.
    if (fork_ == nullptr) {
      const auto listed = std::ranges::find(listed_, path.id(), &OutlinePath::id);
      if (listed != listed_.end()) listed_.erase(listed);
      return;
    }
    if (path.Ends()) {
      fork_->ended.erase(path.id());
    } else if (path.Width() > 0) {
      RemoveFromKey(path);
    }
    if (fork_->ended.empty() && fork_->keys.empty()) fork_.reset();
  }

  void Find(const Search& search) const {
    for (const OutlinePath& path : listed_) search.Take(path.entry);
    if (fork_ == nullptr) return;
    for (const auto& [id, entry] : fork_->ended) search.Take(entry);
    for (const auto& [name, key] : fork_->keys) {
      if (const std::optional<uint64_t> value = key.reader->Read(search.record, search.envelope)) {
        key.ranges.Stab(*value, [&](const Branch& branch) { branch.Find(search); });
      } else if (key.null != nullptr) {
        key.null->Find(search);
      }
    }
  }

 private:
  struct Key {
    std::unique_ptr<KeyReader> reader;
    RangeTree<Branch> ranges;
    std::unique_ptr<Branch> null;
  };
  struct Fork {
    absl::btree_map<std::pair<uint64_t, size_t>, Entry*> ended;
    std::map<std::string, Key> keys;
  };

  void RemoveFromKey(const OutlinePath& path) {
    const KeyTerm& term = path.terms.front();
    Key& key = fork_->keys[term.key];
    for (const KeyRange range : term.ranges) {
      Branch& branch = key.ranges[range];
      branch.Remove(path.Rest());
      if (branch.empty()) key.ranges.Erase(range);
    }
    if (term.takes_null && key.null != nullptr) {
      key.null->Remove(path.Rest());
      if (key.null->empty()) key.null.reset();
    }
    if (key.ranges.empty() && key.null == nullptr) fork_->keys.erase(term.key);
  }

  // It has one of these or the other.
  absl::InlinedVector<OutlinePath, 1> listed_;
  std::unique_ptr<Fork> fork_;
};

OutlineIndex::OutlineIndex() : root_(std::make_unique<Branch>()) {}

OutlineIndex::~OutlineIndex() = default;

void OutlineIndex::Add(Entry& entry) {
  entry.last_found = 0;
  ForEachPath(entry, [&](const OutlinePath& path) { root_->Add(path); });
  found_.clear();
  if (++size_ > found_.capacity()) found_.reserve(2 * size_);
}

void OutlineIndex::Remove(Entry& entry) {
  ForEachPath(entry, [&](const OutlinePath& path) { root_->Remove(path); });
  --size_;
}

const std::vector<OutlineIndex::Entry*>& OutlineIndex::Find(const uint8_t* record,
                                                            const Envelope& envelope) {
  found_.clear();
  root_->Find({record, envelope, ++round_, found_});
  return found_;
}

}  // namespace dquob
