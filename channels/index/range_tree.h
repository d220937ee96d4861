#ifndef DQUOB_CHANNELS_INDEX_RANGE_TREE_H_
#define DQUOB_CHANNELS_INDEX_RANGE_TREE_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "channels/index/outline.h"

namespace dquob {

// Maps ranges, which may overlap, to values, and finds those that hold a key. It is a B-tree in
// which each branch knows how far its ranges reach, so every operation takes time logarithmic in
// the greatest size that it has had, for each range that it finds. Values do not move.
template <typename Value>
class RangeTree {
 public:
  bool empty() const { return root_.size == 0; }

  // Makes the value if there is none.
  Value& operator[](KeyRange range) {
    if (root_.size == kWidth) {
      auto old = std::make_unique<Page>(std::exchange(root_, Page{.is_leaf = false}));
      root_.Insert(0, {}, {.page = std::move(old)});
      root_.Summarise(0);
    }
    return Place(root_, range);
  }

  // `range` must be there.
  void Erase(KeyRange range) {
    Erase(root_, range);
    while (!root_.is_leaf && root_.size == 1) {
      const std::unique_ptr<Page> only = std::move(root_.items[0].page);
      root_ = std::move(*only);
    }
  }

  // Calls `visit` with the value of each range that holds `key`.
  template <typename Visit>
  void Stab(uint64_t key, const Visit& visit) const {
    Stab(root_, key, visit);
  }

 private:
  static constexpr size_t kWidth = 16;

  struct Page;
  // A leaf has values, and any other page has pages.
  struct Item {
    std::unique_ptr<Page> page;
    std::unique_ptr<Value> value;
  };

  struct Page {
    // Of the last item that does not begin after `range`, or else of the first.
    size_t PositionOf(KeyRange range) const {
      size_t at = 0;
      while (at + 1 < size && Least(at + 1) <= range) ++at;
      return at;
    }
    KeyRange Least(size_t at) const { return {first[at], least_last[at]}; }

    void Insert(size_t at, KeyRange range, Item item) {
      for (size_t i = size++; i > at; --i) Take(i, *this, i - 1);
      first[at] = range.first;
      least_last[at] = reach[at] = range.last;
      items[at] = std::move(item);
    }
    void Remove(size_t at) {
      for (--size; at < size; ++at) Take(at, *this, at + 1);
      items[size] = {};
    }
    void Take(size_t to, Page& source, size_t from) {
      first[to] = source.first[from];
      reach[to] = source.reach[from];
      least_last[to] = source.least_last[from];
      items[to] = std::move(source.items[from]);
    }
    void Summarise(size_t at) {
      const Page& child = *items[at].page;
      first[at] = child.first[0];
      least_last[at] = child.least_last[0];
      reach[at] = *std::max_element(child.reach.begin(), child.reach.begin() + child.size);
    }
    void Split(size_t at) {
      Page& full = *items[at].page;
      auto upper = std::make_unique<Page>(Page{.is_leaf = full.is_leaf, .size = kWidth / 2});
      full.size = kWidth / 2;
      for (size_t i = 0; i < upper->size; ++i) upper->Take(i, full, full.size + i);
      Insert(at + 1, {}, {.page = std::move(upper)});
      Summarise(at);
      Summarise(at + 1);
    }

    bool is_leaf = true;
    size_t size = 0;
    // For each item, in order: its least range, and the last key of any of its ranges.
    std::array<uint64_t, kWidth> first{};
    std::array<uint64_t, kWidth> reach{};
    std::array<Item, kWidth> items{};
    std::array<uint64_t, kWidth> least_last{};
  };

  // `page` is not full.
  static Value& Place(Page& page, KeyRange range) {
    size_t at = page.PositionOf(range);
    if (page.is_leaf) {
      if (page.size > 0 && page.Least(at) == range) return *page.items[at].value;
      if (page.size > 0 && page.Least(at) < range) ++at;
      page.Insert(at, range, {.value = std::make_unique<Value>()});
      return *page.items[at].value;
    }
    if (page.items[at].page->size == kWidth) {
      page.Split(at);
      at = page.PositionOf(range);
    }
    Value& value = Place(*page.items[at].page, range);
    page.Summarise(at);
    return value;
  }

  static void Erase(Page& page, KeyRange range) {
    const size_t at = page.PositionOf(range);
    if (!page.is_leaf) {
      Erase(*page.items[at].page, range);
      if (page.items[at].page->size > 0) return page.Summarise(at);
    }
    page.Remove(at);
  }

  template <typename Visit>
  static void Stab(const Page& page, uint64_t key, const Visit& visit) {
    // No branch here depends on one comparison, since none could be predicted.
    uint32_t hits = 0;
    for (size_t i = page.size; i-- > 0;) {
      hits += hits + (key - page.first[i] <= page.reach[i] - page.first[i] ? 1 : 0);
    }
    for (; hits != 0; hits &= hits - 1) {
      const Item& item = page.items[std::countr_zero(hits)];
      if (page.is_leaf) {
        visit(*item.value);
      } else {
        Stab(*item.page, key, visit);
      }
    }
  }

  Page root_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_INDEX_RANGE_TREE_H_
