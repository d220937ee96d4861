#include "channels/offer.h"

namespace dquob {

void Offer::PlaceIn(BlockSource& blocks) {
  if (std::exchange(is_placed_, true)) return;
  if (!is_borrowed() && blocks.Holds((record_ ? record_.bytes() : bytes_).data())) return;
  const BlockSource::Scope scope(&blocks);
  record_ = TrustedRecord::Copy(record_ ? record_.schema() : *schema_, bytes_);
  bytes_ = record_.bytes();
}

}  // namespace dquob
