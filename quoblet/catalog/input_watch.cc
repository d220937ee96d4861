#include "quoblet/catalog/input_watch.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "introspect/window_channels.h"
#include "quoblet/catalog/lookup.h"
#include "quoblet/catalog/merged_feed.h"

namespace dquob {
namespace {

// Of the runs that are no longer on offer.
constexpr size_t kMostRunsRemembered = 32;
constexpr size_t kMostRunsHeld = 16;

template <typename Ids>
bool HasFamily(const Ids& ids, uint64_t family) {
  return std::ranges::any_of(ids, [&](const auto& id) { return id.family == family; });
}

}  // namespace

InputWatch::InputWatch(Env& env, Directory& directory, StartBarrier& barrier, Options options)
    : env_(env), directory_(directory), barrier_(barrier), options_(std::move(options)) {
  const Instant since = std::min(env_.Now(), options_.since);
  for (const std::string& name : options_.names) inputs_.push_back({.name = name, .since = since});
}

bool InputWatch::Reads(const Input& input, const Offering& run) {
  return HasFamily(input.read, run.spec->family) || HasFamily(input.trying, run.spec->family);
}

Wait InputWatch::WaitOf(const Input& input) {
  Wait wait{.since = input.since};
  for (const RunId& id : input.read) wait.had.push_back(id.run);
  return wait;
}

bool InputWatch::Choose(Input& input, bool needs_live) {
  std::erase_if(input.held, [&](const std::shared_ptr<HeldRun>& held) {
    if (held->IsWorthless()) input.passed.push_back({held->spec()->run, held->spec()->family});
    return held->IsWorthless();
  });
  input.chosen.clear();
  for (const std::shared_ptr<HeldRun>& held : input.held) input.chosen.push_back(held->spec()->run);
  bool has_new = !input.held.empty();
  std::vector<uint64_t> finished;
  for (const Offering& run : directory_.Offerings(input.name, options_.from)) {
    // This node's own runs of a name follow one another, and are read in turn.
    if (!input.held.empty() && run.local != nullptr && !run.local->SharesItsName()) continue;
    if (std::ranges::count(input.chosen, run.spec->run) > 0) continue;
    const bool was_read = Reads(input, run);
    if (run.closed_at() < input.since) {
      if (!HasFamily(input.passed, run.spec->family))
        input.passed.push_back({run.spec->run, run.spec->family});
      continue;
    }
    (was_read && run.has_ended() ? finished : input.chosen).push_back(run.spec->run);
    has_new |= !was_read;
  }
  if (input.chosen.empty() && !needs_live) input.chosen = std::move(finished);
  return has_new;
}

std::optional<Gap> InputWatch::FindUnanswered() {
  std::optional<Gap> unanswered;
  for (const std::shared_ptr<Supplier>& supplier : directory_.Searched(options_.from)) {
    if (answered_.contains(supplier.get())) continue;
    if (std::optional<std::string> why = DoubtAbout(*supplier)) {
      unanswered = {.reason = Gap::Reason::kProducerLost, .detail = *std::move(why)};
    } else if (OffersNewRun(supplier)) {
      answered_.insert(supplier.get());
    }
  }
  return unanswered;
}

std::optional<std::string> InputWatch::DoubtAbout(const Supplier& supplier) const {
  // The reader has named this node, so it is waited for even while it is absent.
  if (!options_.from.empty() && !supplier.ready())
    return std::string(supplier.Unreachable().message());
  for (Doubt& doubt : directory_.DoubtsOf(supplier)) {
    for (const Input& input : inputs_) {
      if (IsSystemName(input.name) || !doubt.Concerns(input.name)) continue;
      // A run that joins a channel of the node that is asked cannot come too late for its readers.
      const std::vector<Offering> runs = directory_.Offerings(input.name, options_.from);
      const auto is_own = [&](const Offering& run) {
        return run.local != nullptr ||
               (run.supplier.get() == &supplier && run.spec->path.size() == 1);
      };
      if (std::ranges::none_of(runs, is_own)) return std::move(doubt.why);
    }
  }
  return std::nullopt;
}

bool InputWatch::IsPatient() {
  if (!patience_ends_) {
    patience_ends_ = env_.clock().After(options_.patience);
    env_.loop().At(*patience_ends_, [&directory = directory_, names = options_.names] {
      for (const std::string& name : names) directory.Touch(name);
      directory.Changed();
    });
  }
  return env_.Now() < *patience_ends_;
}

bool InputWatch::OffersNewRun(const std::shared_ptr<Supplier>& supplier) const {
  return std::ranges::any_of(inputs_, [&](const Input& input) {
    return !std::ranges::all_of(directory_.Offerings(input.name, {supplier}),
                                [&](const Offering& run) { return Reads(input, run); });
  });
}

bool InputWatch::Poll(const Goal& goal) {
  if (watches_.empty()) {
    for (const std::shared_ptr<Supplier>& supplier : options_.from)
      watches_.push_back(supplier->Watch());
  }
  missing_.clear();
  bool has_new = false;
  for (Input& input : inputs_) {
    input.trying.clear();
    has_new |= Choose(input, goal.needs_live.contains(input.name));
    if (input.chosen.empty() && missing_.empty()) missing_ = input.name;
  }
  unanswered_ = goal.needs_every_supplier ? FindUnanswered() : std::nullopt;
  const bool is_fed = missing_.empty() && (has_new || !goal.needs_new_run);
  if (!is_fed) patience_ends_.reset();
  const bool can_start = is_fed && (!unanswered_ || !IsPatient());
  // A channel of this node is attached to before anything else can happen here.
  const bool is_instant = can_start && options_.from.empty() && directory_.upstreams().empty();
  for (Input& input : inputs_) {
    if (!can_start) TakeHold(input);
    const bool everything =
        can_start ? input.await && input.await->everything : !input.chosen.empty();
    if (!is_instant || input.await) Announce(input, everything);
  }
  return can_start;
}

void InputWatch::TakeHold(Input& input) {
  for (const Offering& run : directory_.Offerings(input.name, options_.from)) {
    const bool is_held = std::ranges::any_of(
        input.held, [&](const auto& held) { return held->spec()->family == run.spec->family; });
    if (!run.has_ended() || is_held || Reads(input, run) ||
        HasFamily(input.passed, run.spec->family)) {
      continue;
    }
    Wait wait = WaitOf(input);
    for (const std::shared_ptr<HeldRun>& earlier : input.held)
      wait.had.push_back(earlier->spec()->run);
    const auto changed = [&directory = directory_, name = input.name] { directory.Changed(name); };
    const absl::StatusOr<std::shared_ptr<HeldRun>> held =
        input.held.size() < kMostRunsHeld
            ? HeldRun::Take(env_, run, wait, options_.queue_bytes, barrier_.memory(), changed)
            : absl::ResourceExhaustedError("too many runs are held");
    if (held.ok()) {
      input.held.push_back(*held);
    } else {
      input.passed.push_back({run.spec->run, run.spec->family});
    }
  }
  Forget(input);
}

void InputWatch::Announce(Input& input, bool everything) {
  Await await{.urgency = options_.urgency, .everything = everything};
  for (const auto* ids : {&input.read, &input.passed}) {
    for (const RunId& id : *ids) await.has.push_back(id.family);
  }
  for (const std::shared_ptr<HeldRun>& held : input.held) {
    if (held->end()) await.has.push_back(held->spec()->family);
  }
  std::ranges::sort(await.has);
  await.has.erase(std::unique(await.has.begin(), await.has.end()), await.has.end());
  if (await == input.await) return;
  input.ticket = barrier_.Add(input.name, await, options_.from);
  input.await = std::move(await);
}

void InputWatch::Forget(Input& input) {
  for (auto* ids : {&input.read, &input.passed}) {
    if (ids->size() <= kMostRunsRemembered) continue;
    std::set<uint64_t> offered;
    for (const Offering& run : directory_.Offerings(input.name, options_.from))
      offered.insert(run.spec->run);
    const auto recent = ids->end() - kMostRunsRemembered;
    ids->erase(std::remove_if(ids->begin(), recent,
                              [&](const RunId& id) { return !offered.contains(id.run); }),
               recent);
  }
}

Claims InputWatch::claims() const {
  Claims claims;
  for (const Input& input : inputs_) {
    claims[input.name] = {input.chosen, WaitOf(input), {input.held.begin(), input.held.end()}};
  }
  return claims;
}

void InputWatch::Inherit(const Claims& claims) {
  for (Input& input : inputs_) {
    const Claim* claim = Lookup(claims, input.name);
    if (claim == nullptr) continue;
    input.since = std::min(input.since, claim->wait.since);
    for (const Offering& run : directory_.Offerings(input.name, options_.from)) {
      if (std::ranges::count(claim->wait.had, run.spec->run) == 0) continue;
      input.read.push_back({run.spec->run, run.spec->family});
    }
  }
}

void InputWatch::Trying(const Sources& sources) {
  may_grow_ = false;
  for (Input& input : inputs_) {
    input.trying.clear();
    const Supply* supply = Lookup(sources, input.name);
    if (supply == nullptr) continue;
    may_grow_ |= supply->may_grow || supply->runs.size() > 1;
    for (const Offering& run : supply->runs)
      input.trying.push_back({run.spec->run, run.spec->family});
  }
}

void InputWatch::Attached() {
  // Another of several nodes may yet offer a run, which must be heard of before the present ends.
  if (options_.from.size() < 2) watches_.clear();
  answered_.clear();
  patience_ends_.reset();
  for (Input& input : inputs_) {
    for (const RunId& id : std::exchange(input.trying, {})) {
      std::erase_if(input.read, [&](const RunId& old) { return old.run == id.run; });
      input.read.push_back(id);
    }
    input.held.clear();
    Forget(input);
    if (options_.stays || may_grow_) {
      Announce(input, /*everything=*/false);
    } else {
      input.await.reset();
      input.ticket.reset();
    }
  }
}

void InputWatch::NoteRunsFollowed() {
  for (Input& input : inputs_) {
    for (const Offering& run : directory_.Offerings(input.name, options_.from)) {
      if (Reads(input, run) && std::ranges::count(input.read, run.spec->run, &RunId::run) == 0) {
        input.read.push_back({run.spec->run, run.spec->family});
      }
    }
  }
}

void InputWatch::PassOver() {
  for (Input& input : inputs_) {
    input.held.clear();
    for (const Offering& run : directory_.Offerings(input.name, options_.from)) {
      if (!HasFamily(input.passed, run.spec->family))
        input.passed.push_back({run.spec->run, run.spec->family});
    }
    Forget(input);
    Announce(input, /*everything=*/false);
  }
}

InputWatch::News InputWatch::Review(const Feeds& feeds,
                                    const std::shared_ptr<Supplier>& shipped_to) {
  News news;
  bool has_ended_cleanly = true;
  for (Input& input : inputs_) {
    const std::vector<Offering> runs = directory_.Offerings(input.name, options_.from);
    const bool goes_on = std::ranges::any_of(
        runs, [&](const Offering& run) { return Reads(input, run) && !run.has_ended(); });
    if (runs.empty()) news.gone.insert(input.name);
    if (!goes_on) news.over.insert(input.name);
    for (const Offering& run : runs) {
      if (!goes_on) {
        if (!Reads(input, run)) news.restarted.insert(input.name);
      } else if (shipped_to == nullptr) {
        news.fault.Update(Adopt(input, run, feeds));
      } else if (!Reads(input, run)) {
        news.has_grown = true;
        if (!IsMergedBy(shipped_to, run)) news.fault.Update(Adopt(input, run, {}));
        input.read.push_back({run.spec->run, run.spec->family});
        if (input.await) Announce(input, /*everything=*/false);
      }
    }
    has_ended_cleanly &= !runs.empty() && std::ranges::all_of(runs, [&](const Offering& run) {
      return Reads(input, run) && run.has_ended();
    });
  }
  // The reader may be slow to come to its End, and the next run must not wait for it meanwhile.
  for (Input& input : inputs_) {
    if (!has_ended_cleanly || options_.stays_after_end || !input.trying.empty()) break;
    input.await.reset();
    input.ticket.reset();
  }
  return news;
}

bool InputWatch::IsMergedBy(const std::shared_ptr<Supplier>& supplier, const Offering& run) const {
  return std::ranges::any_of(directory_.Offerings(run.spec->type.name, {supplier}),
                             [&](const Offering& its) {
                               return its.spec->family == run.spec->family && its.spec->may_merge;
                             });
}

absl::Status InputWatch::Adopt(Input& input, const Offering& run, const Feeds& feeds) {
  const std::shared_ptr<Feed>* feed = Lookup(feeds, input.name);
  const auto merged = feed != nullptr ? std::dynamic_pointer_cast<MergedFeed>(*feed) : nullptr;
  const bool is_known = Reads(input, run);
  if (is_known && (merged == nullptr || run.has_ended() || merged->Has(run)))
    return absl::OkStatus();
  if (merged == nullptr) {
    return absl::UnavailableError(Cat("'", run.spec->origin, "' has begun to offer '",
                                      run.spec->type.name,
                                      "' too, and the query was placed where it cannot read both"));
  }
  // Its stream is ending, so the run is for the reader's next start.
  if (merged->end()) return absl::OkStatus();

  // The await for the run stands until the new member's streams are in place.
  std::shared_ptr<void> ticket = input.ticket;
  StreamBatch batch;
  if (!merged->Has(run)) {
    // A run that was lost and is back has had its Gap.
    DQUOB_RETURN_IF_ERROR(merged->Add(run, is_known ? Wait() : WaitOf(input), batch));
    for (const std::shared_ptr<Feed>& member : merged->members()) directory_.Watch(*member);
  }
  if (!is_known) input.read.push_back({run.spec->run, run.spec->family});
  Forget(input);
  if (input.trying.empty()) Announce(input, /*everything=*/false);
  // A refusal ends the member, which is a Gap or the end for the readers.
  std::move(batch).Send(kNever, [ticket = std::move(ticket)](const absl::Status& /*status*/) {});
  return absl::OkStatus();
}

}  // namespace dquob
