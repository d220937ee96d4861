#include "dquob/item.h"

#include "base/status.h"
#include "channels/warning.h"

namespace dquob {
namespace {

std::string_view Describe(Gap::Reason reason) {
  switch (reason) {
    case Gap::Reason::kSlowSubscriber:
      return "a queue overflowed";
    case Gap::Reason::kSuperseded:
      return "newer events took their place";
    case Gap::Reason::kMalformed:
      return "malformed data was refused";
    case Gap::Reason::kActionFailed:
      return "the query could not be evaluated";
    case Gap::Reason::kProducerLost:
      return "a producer was lost";
    case Gap::Reason::kEvicted:
      return "rows were evicted";
    case Gap::Reason::kLate:
      return "they came late";
    case Gap::Reason::kExpired:
      return "stored history has expired";
    case Gap::Reason::kMissedStart:
      return "they were published before the query was in place";
  }
  return "for a reason that this version does not know";
}

}  // namespace

std::string Gap::ToString() const {
  if (IsWarning(*this)) return detail.empty() ? "a query gave a warning" : detail;
  // What an operator gives up is rows or groups, and not always for want of room.
  if (reason == Reason::kEvicted && count && !detail.empty()) {
    return Cat(*count, *count == 1 ? " row" : " rows", " given up: ", detail);
  }
  const std::string amount = !count        ? "events may have been"
                             : *count == 1 ? "1 event"
                                           : Cat(*count, " events");
  return Cat(amount, " lost: ", Describe(reason), detail.empty() ? "" : Cat(" (", detail, ")"));
}

}  // namespace dquob
