#include "query/join/ordered.h"

namespace dquob::join {
namespace {

Link* Neighbour(Link* at, Link* Link::*onward, Link* Link::*back) {
  if (at->*onward != nullptr) {
    at = at->*onward;
    while (at->*back != nullptr) at = at->*back;
    return at;
  }
  while (at->parent != nullptr && at->parent->*onward == at) at = at->parent;
  return at->parent;
}

}  // namespace

Link* Link::Next() { return Neighbour(this, &Link::higher, &Link::lower); }

Link* Link::Previous() { return Neighbour(this, &Link::lower, &Link::higher); }

Link* Ordered::FirstAtLeast(Wide value) const {
  if (empty() || last_->value < value) return nullptr;
  if (first_->value >= value) return first_;
  const auto wanted = static_cast<int64_t>(value);
  Link* found = nullptr;
  for (Link* at = root_; at != nullptr; at = at->value >= wanted ? at->lower : at->higher) {
    if (at->value >= wanted) found = at;
  }
  return found;
}

Link* Ordered::LastAtMost(Wide value) const {
  Link* beyond = FirstAtLeast(value + 1);
  return beyond == nullptr ? last_ : beyond->Previous();
}

void Ordered::Insert(Link& link, Entry& entry, int64_t value, uint64_t priority) {
  link = {.value = value, .entry = &entry, .priority = priority};
  if (empty()) {
    root_ = first_ = last_ = &link;
    return;
  }
  const bool appends = value >= last_->value;
  for (Link** slot = appends ? &last_ : &root_;;) {
    link.parent = *slot;
    slot = value < link.parent->value ? &link.parent->lower : &link.parent->higher;
    if (*slot == nullptr) {
      *slot = &link;
      break;
    }
  }
  if (appends) last_ = &link;
  if (value < first_->value) first_ = &link;
  while (link.parent != nullptr && link.parent->priority < priority) RotateUp(link);
}

void Ordered::Erase(Link& link) {
  if (&link == first_) {
    first_ = link.Next();
    if (first_ == nullptr) last_ = nullptr;
  } else if (&link == last_) {
    last_ = link.Previous();
  }
  while (link.lower != nullptr && link.higher != nullptr) {
    RotateUp(link.lower->priority > link.higher->priority ? *link.lower : *link.higher);
  }
  Link* child = link.lower != nullptr ? link.lower : link.higher;
  SlotOf(link) = child;
  if (child != nullptr) child->parent = link.parent;
  link.entry = nullptr;
}

Link*& Ordered::SlotOf(const Link& link) {
  if (link.parent == nullptr) return root_;
  return link.parent->lower == &link ? link.parent->lower : link.parent->higher;
}

void Ordered::RotateUp(Link& link) {
  Link& parent = *link.parent;
  const bool was_lower = parent.lower == &link;
  Link*& inner = was_lower ? link.higher : link.lower;
  (was_lower ? parent.lower : parent.higher) = inner;
  if (inner != nullptr) inner->parent = &parent;
  SlotOf(parent) = &link;
  link.parent = parent.parent;
  inner = &parent;
  parent.parent = &link;
}

}  // namespace dquob::join
