#include "tests/simulator/entitlement.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace dquob::sim {
namespace {

class Entitler {
 public:
  Entitler(size_t reader, const Scenario& scenario, const History& history)
      : scenario_(scenario),
        history_(history),
        plan_(scenario.readers[reader]),
        query_(plan_.query),
        reader_(history.readers[reader]),
        settle_(scenario.settle),
        is_stormy_(!scenario.faults.empty()),
        waiting_since_(reader_.began),
        first_wait_(reader_.began) {
    for (const Scenario::Server& server : scenario.servers) {
      servers_up_ = std::max(servers_up_, server.start);
    }
    for (const Scenario::Fault& fault : scenario.faults) {
      const Nanos end = fault.at + fault.duration + fault.notice + settle_;
      troubles_.emplace_back(fault.at, end);
      recovered_ = std::max(recovered_, end + scenario.lease);
    }
    for (const Scenario::Deployment& deployment : scenario.deployments) {
      for (const size_t rule : deployment.rules) {
        if (query_.rules.contains(rule)) ConsiderRule(rule, deployment);
      }
    }
  }

  std::vector<Entitlement> All() {
    using Rows = Entitlement::Rows;
    for (round_ = 0; round_ < scenario_.rounds; ++round_) {
      Entitlement next{.may_have_holes = may_have_holes_};
      const bool is_early = waiting_since_ < Earliest(&History::Run::first_event) &&
                            Earliest(&History::Run::first_event) < kNotYet;
      // A rule that is dropped has no later run for a follower to miss.
      const bool may_be_gone = rule_was_dropped_ && round_ > 0 && plan_.follow;
      if (is_early && !may_be_gone && !reader_.was_stopped && !may_have_holes_ &&
          ReadsThisRound()) {
        if (EveryRun(&Entitler::IsKnowable)) next.rows = Rows::kAllOrAGap;
        if (NothingStandsInTheWay() && EveryRun(&Entitler::IsBehindBarrier)) next.rows = Rows::kAll;
      }
      next.rows_are_exact = RowsAreExact(/*is_owed_all=*/next.rows != Rows::kAny);
      earlier_.push_back(next);
    }
    return earlier_;
  }

 private:
  using RunTest = bool (Entitler::*)(const Scenario::Channel&, size_t producer) const;

  // A reader of a rule is owed only what is published once the rule, too, is waiting.
  void ConsiderRule(size_t index, const Scenario::Deployment& deployment) {
    const History::Rule& rule = history_.rules[index];
    Nanos in_place = rule.asked;
    if (!deployment.sender.empty()) {
      const Nanos arrival = is_stormy_ ? kNotYet : std::max(rule.asked, servers_up_) + settle_;
      in_place = std::min(rule.confirmed, arrival);
      // A server that restarts has dropped the rules that were sent to it.
      rule_was_dropped_ |= WasRestarted(deployment.server);
      rule_may_be_lost_ |= WasRestarted(deployment.server);
      // Deploying it again on the server's next life begins in the middle of a run.
      may_have_holes_ |= WasRestarted(deployment.server) && !deployment.changes.empty();
    }
    waiting_since_ = std::max(waiting_since_, rule.was_refused ? kNotYet : in_place);
    first_wait_ = std::min(first_wait_, rule.asked);
    may_have_holes_ |= rule.was_disabled;
    rule_was_dropped_ |= rule.was_dropped;
    rule_may_be_lost_ |=
        rule.was_dropped || (rule.was_reworded && scenario_.rules[index].query.has_state);
  }

  bool WasRestarted(size_t server) const {
    return std::ranges::any_of(scenario_.faults, [&](const Scenario::Fault& fault) {
      return fault.peer.empty() && fault.machine == scenario_.servers[server].name;
    });
  }

  const History::Run& RunOf(size_t producer) const { return history_.runs[producer][round_]; }

  template <typename Time>
  std::pair<Nanos, Nanos> RangeOf(const Scenario::Channel& channel, size_t round, Time time) const {
    std::pair<Nanos, Nanos> range = {kNotYet, Nanos(0)};
    for (const size_t producer : channel.producers) {
      const Nanos each = std::invoke(time, history_.runs[producer][round]);
      range = {std::min(range.first, each), std::max(range.second, each)};
    }
    return range;
  }

  // These two are over all the runs that the query reads in a round.
  template <typename Time>
  Nanos Earliest(Time time) const {
    Nanos earliest = kNotYet;
    for (const size_t channel : query_.channels) {
      earliest = std::min(earliest, RangeOf(scenario_.channels[channel], round_, time).first);
    }
    return earliest;
  }
  template <typename Time>
  Nanos Latest(size_t round, Time time) const {
    Nanos latest{0};
    for (const size_t channel : query_.channels) {
      latest = std::max(latest, RangeOf(scenario_.channels[channel], round, time).second);
    }
    return latest;
  }

  bool EveryRun(RunTest test) const {
    return std::ranges::all_of(query_.channels, [&](size_t index) {
      const Scenario::Channel& channel = scenario_.channels[index];
      return std::ranges::all_of(channel.producers,
                                 [&](size_t producer) { return (this->*test)(channel, producer); });
    });
  }

  // Whether the reader must be on this round's runs, and neither done nor still on the last's.
  bool ReadsThisRound() const {
    if (round_ == 0 || scenario_.HasOnlyHubs(query_)) return true;
    if (scenario_.HasHub(query_)) return false;  // The query never ends, so it never starts again.
    const Nanos forgotten = std::max(Latest(round_ - 1, &History::Run::withdrawn),
                                     Latest(round_ - 1, &History::Run::over)) +
                            settle_ + (is_stormy_ ? scenario_.lease : Nanos(0));
    if (first_wait_ >= std::max(forgotten, recovered_)) return true;
    if (query_.channels.size() > 1) {
      // A query that starts once a channel's next run has begun reads both runs as one.
      return plan_.follow && earlier_.back().rows != Entitlement::Rows::kAny &&
             reader_.subscribed < Earliest(&History::Run::advertised);
    }
    const Nanos clear = std::max({forgotten, recovered_, reader_.subscribed + settle_});
    return plan_.follow || (clear < reader_.ended && clear < Earliest(&History::Run::first_event));
  }

  // Whether all nodes were up and in touch for long enough, at some time between these.
  bool HadCalm(Nanos from, Nanos to) const {
    from = std::max(from, servers_up_);
    for (const auto& [begin, end] : troubles_) {
      if (begin < from + settle_) from = std::max(from, end);
    }
    return from + settle_ <= to;
  }

  // A run that comes and goes while the reader can reach no node that saw it is not.
  bool IsKnowable(const Scenario::Channel& channel, size_t producer) const {
    const History::Run& run = RunOf(producer);
    if (run.advertised == kNotYet) return false;
    if (channel.hub && !WasRestarted(*channel.hub) && query_.rules.empty()) return true;
    const bool is_only_run = scenario_.rounds == 1 && channel.producers.size() == 1;
    if (!channel.hub && is_only_run && reader_.subscribed < kNotYet) return true;
    Nanos until = run.withdrawn;
    if (!channel.hub && channel.producers.size() > 1) {
      // The channel ends once all the producers that the reader knows of have.
      until = std::min(until, RangeOf(channel, round_, &History::Run::closed).first);
    }
    return HadCalm(std::max(waiting_since_, run.advertised), until);
  }

  bool NothingStandsInTheWay() const {
    if (rule_may_be_lost_ || (is_stormy_ && query_.channels.size() > 1)) return false;
    const Nanos attached = Latest(round_, &History::Run::advertised) + 3 * settle_;
    if (reader_.subscribed == kNotYet && reader_.began + plan_.timeout < attached) return false;
    // Earlier trouble may have ended the reader, or used up its time to rejoin.
    const bool had_trouble =
        is_stormy_ || (round_ > 0 && earlier_.back().rows != Entitlement::Rows::kAll);
    return !had_trouble || reader_.end.ok() || reader_.ended > attached;
  }

  // Whether no producer of the channel could run ahead of one that was still unknown.
  bool StartedTogether(const Scenario::Channel& channel) const {
    if (channel.producers.size() == 1) return true;
    if (is_stormy_ && (scenario_.rounds > 1 || channel.hub)) return false;
    const Nanos advertised = RangeOf(channel, round_, &History::Run::advertised).second;
    const Nanos first_event = RangeOf(channel, round_, &History::Run::first_event).first;
    return channel.hub ? advertised <= first_event : HadCalm(advertised, first_event);
  }

  bool IsBehindBarrier(const Scenario::Channel& channel, size_t producer) const {
    const History::Run& run = RunOf(producer);
    if (run.closed == kNotYet || !StartedTogether(channel)) return false;
    if (!channel.hub && channel.producers.size() > 1) {
      // A producer that appears later is adopted only by a query that runs where the routes meet.
      const bool adopts = plan_.placement == Placement::kSink && query_.rules.empty();
      if (is_stormy_ || (!adopts && run.advertised + settle_ > first_wait_)) return false;
    }
    const bool was_awaited =
        run.found_subscribers && scenario_.producers[producer].runs[round_].awaits_every_reader;
    if (was_awaited && !is_stormy_) return true;
    const Nanos origin_up = channel.hub ? Nanos(0) : run.node_started;
    return std::max({waiting_since_, servers_up_, origin_up, recovered_}) + settle_ <=
           run.first_event();
  }

  bool RowsAreExact(bool is_owed_all) const {
    using Kind = Scenario::Query::Kind;
    if (query_.kind == Kind::kEvents || query_.kind == Kind::kPairs) return true;
    if (may_have_holes_ || (query_.kind == Kind::kTotal && !is_owed_all)) return false;
    return std::ranges::all_of(query_.channels, [&](size_t index) {
      const Scenario::Channel& channel = scenario_.channels[index];
      if (channel.producers.size() == 1) return true;
      // A late reader may never hear of a listening producer, or miss the row that ASOF would pick.
      return StartedTogether(channel) &&
             (is_owed_all || (channel.hub && query_.kind == Kind::kWindows));
    });
  }

  const Scenario& scenario_;
  const History& history_;
  const Scenario::Reader& plan_;
  const Scenario::Query& query_;
  const History::Reader& reader_;
  const Nanos settle_;
  const bool is_stormy_;

  // When the last, and the first, of the reader and its rules began to wait.
  Nanos waiting_since_;
  Nanos first_wait_;
  Nanos servers_up_{0};
  std::vector<std::pair<Nanos, Nanos>> troubles_;  // In order of their beginnings.
  Nanos recovered_{0};                             // When no trace of a fault may be left.
  bool may_have_holes_ = false;
  bool rule_may_be_lost_ = false;
  bool rule_was_dropped_ = false;

  size_t round_ = 0;
  std::vector<Entitlement> earlier_;
};

}  // namespace

std::vector<Entitlement> EntitlementsOf(size_t reader, const Scenario& scenario,
                                        const History& history) {
  return Entitler(reader, scenario, history).All();
}

}  // namespace dquob::sim
