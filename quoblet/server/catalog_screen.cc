#include "quoblet/server/catalog_screen.h"

#include <utility>

#include "channels/sink.h"

namespace dquob {
namespace {

std::unique_ptr<wire::ChannelEntryT> Screened(const wire::ChannelEntryT& entry,
                                              const Permissions& may) {
  auto copy = std::make_unique<wire::ChannelEntryT>(entry);
  // A rule's end gives that of its inputs, and any end may quote the channel's data.
  const bool shows_end =
      !entry.is_rule && !entry.may_merge && may.May(Role::kSubscribe, entry.name);
  if (entry.end && !shows_end) copy->end = ToWire(WithoutCause(FromWire(*entry.end)));
  return copy;
}

}  // namespace

std::unique_ptr<wire::CatalogT> CatalogScreen::Pass(const wire::CatalogT& catalog,
                                                    const Permissions& may) {
  auto shown = std::make_unique<wire::CatalogT>();
  shown->whole = catalog.whole;
  shown->counting_hops = catalog.counting_hops;
  for (const auto& entry : catalog.added) {
    if (may.MayList(entry->name)) shown->added.push_back(Screened(*entry, may));
  }
  for (const auto& gone : catalog.removed) {
    if (may.MayList(gone->name))
      shown->removed.push_back(std::make_unique<wire::WithdrawnT>(*gone));
  }
  std::vector<std::string> in_doubt;
  for (const auto& doubt : catalog.doubts) {
    if (!doubt->channel.empty() && !may.MayList(doubt->channel)) continue;
    in_doubt.push_back(doubt->channel);
    // The reason names nodes and endpoints further up.
    shown->doubts.emplace_back(std::make_unique<wire::DoubtT>(*doubt))->why =
        "a node that may have more of the channel has not been heard from";
  }
  if (!shown->whole && shown->added.empty() && shown->removed.empty() && in_doubt == in_doubt_ &&
      shown->counting_hops == counting_hops_) {
    return nullptr;
  }
  in_doubt_ = std::move(in_doubt);
  counting_hops_ = shown->counting_hops;
  return shown;
}

}  // namespace dquob
