#include "query/join/late_start.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "channels/late_join.h"
#include "query/state/until.h"

namespace dquob::join {
namespace {

Progress Replacing(int64_t from, int64_t to, Progress in) {
  return {in.time_ns == from ? to : in.time_ns, in.step == from ? to : in.step};
}

}  // namespace

void LateStart::TakeMark(size_t input, Progress unseen) {
  Raise(unseen_[input], unseen);
  for (size_t lead = 0; lead < unseen_.size(); ++lead) {
    if (Leads(lead)) Touch(lead, input);
  }
}

bool LateStart::Leads(size_t input) const {
  return input == plan_.lead || std::ranges::count(plan_.stand_ins, input) > 0;
}

// Covers the results with the envelope of `lead` that the unseen rows of `input` could touch.
void LateStart::Touch(size_t lead, size_t input) {
  if (input == lead) return Raise(touched_, unseen_[input]);
  const Progress reach =
      reach_.Of(input, Replacing(Progress::kNone, kNoBound, unseen_[input]), lead);
  const Progress known = Replacing(kNoBound, Progress::kNone, reach);
  Raise(touched_, known);
  if (known == reach || known == Progress()) return;
  Raise(doubtful_, known);
  for (const Row* row = work_.windows[lead]->oldest(); row != nullptr; row = row->newer) {
    See(lead, row->event.envelope);
  }
}

Progress LateStart::Allowed(Progress progress) const {
  const auto in_doubt = [&](int64_t Progress::*clock) {
    return doubtful_.*clock != Progress::kNone && progress.*clock <= doubtful_.*clock;
  };
  return {.time_ns = in_doubt(&Progress::step) ? Progress::kNone : progress.time_ns,
          .step = in_doubt(&Progress::time_ns) ? Progress::kNone : progress.step};
}

std::optional<Gap> LateStart::TakeNews() {
  if (std::exchange(told_, touched_) == touched_) return std::nullopt;
  return LateJoin(touched_);
}

// A parameter may have widened a band.
void LateStart::Inherit(const LateStart& previous) {
  touched_ = previous.touched_;
  told_ = previous.told_;
  for (size_t input = 0; input < unseen_.size(); ++input) TakeMark(input, previous.unseen_[input]);
}

}  // namespace dquob::join
