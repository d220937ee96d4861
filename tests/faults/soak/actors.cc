#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <optional>
#include <random>
#include <utility>

#include "absl/time/clock.h"
#include "tests/faults/soak/soak.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob::soak {
namespace {

constexpr absl::Duration kLongestWait = absl::Seconds(20);
constexpr int64_t kBurst = 20;  // Events. The main producer sends one every 20 ms.

void Pause(int64_t milliseconds) { absl::SleepFor(absl::Milliseconds(milliseconds)); }

Item NextOf(Subscription& subscription) { return Must(subscription.Next(kLongestWait)); }

void Expect(const Item& item, int64_t n, std::string_view who) {
  if (Spell(item) == Cat(n)) return;
  const std::string cause = item.gap() != nullptr ? Cat(" (", item.gap()->detail, ")") : "";
  Require(false, Cat(who, " got '", Spell(item), "'", cause, " in place of ", n));
}

// Reads a few events, which must follow one another, unless the producer closes first.
void ReadSome(Subscription subscription, std::string_view who) {
  Item item = NextOf(subscription);
  // A new rule may give its first results while the request to subscribe is in a cut link.
  if (item.gap() != nullptr && item.gap()->reason == Gap::Reason::kMissedStart)
    item = NextOf(subscription);
  const int64_t first =
      item.event() != nullptr ? Must(item.event()->record["n"].Get<int64_t>()) : 0;
  for (int64_t n = first; n < first + 3 * kBurst && Spell(item) != "end"; ++n) {
    Expect(item, n, who);
    item = NextOf(subscription);
  }
}

void PublishBurst(Publisher& publisher, int64_t first) {
  for (int64_t n = first; n < first + kBurst; ++n) {
    const size_t pad = n % 499 == 0 ? 40'000 : n % 200;
    Require(publisher.Publish(Sample(n, pad), {.timeout = kLongestWait}), "publishing");
  }
}

Node Client() { return Must(Node::Create({.workers = 1})); }

}  // namespace

void Require(bool holds, std::string_view what) {
  if (holds) return;
  std::cerr << Cat("the soak failed: ", what, "\n");
  std::_Exit(1);
}

void Require(const absl::Status& status, std::string_view what) {
  if (!status.ok()) Require(false, Cat(what, ": ", status.ToString()));
}

Site::Site()
    : restarting_endpoint(Cat("ipc://@dquob-soak-", getpid())),
      source(Must(Node::Create({.listen = {"tcp://127.0.0.1:*"}}))),
      publisher(Must(source.Advertise("s", SampleSchema(), {.allow_blocking = true}))),
      upper(source.endpoints()[0]),
      relay(Must(Node::Create({.listen = {"tcp://127.0.0.1:*"},
                               .upstreams = {upper.endpoint(), restarting_endpoint},
                               .accept_rules = true,
                               .accept_channels = true,
                               .lease = absl::Seconds(10)}))),
      lower(relay.endpoints()[0]),
      sink(Client()) {}

SubscribeOptions Site::At(Placement placement) const {
  return {.from = {lower.endpoint()}, .placement = placement};
}

void Produce(Site& site) {
  for (; !site.stopping; Pause(20)) {
    PublishBurst(site.publisher, site.published);
    site.published += kBurst;
  }
}

void CutLinks(Site& site) {
  for (std::mt19937 random(1); !site.stopping; ++site.cuts) {
    Cutter& link = random() % 2 == 0 ? site.upper : site.lower;
    // What piles up in a frozen link is lost with it.
    link.Freeze();
    Pause(static_cast<int64_t>(random() % 100));
    link.Cut();
    Pause(100 + static_cast<int64_t>(random() % 600));
  }
}

void Visit(Site& site) {
  constexpr std::string_view kQueries[] = {"SELECT * FROM s", "SELECT n FROM s WHERE key >= 0",
                                           "SELECT a.n AS n FROM s a, s b WHERE a MEETS b"};
  for (std::mt19937 random(2); !site.stopping; ++site.visits, Pause(100)) {
    std::optional<Node> own;
    if (random() % 2 == 0) own = Client();
    const std::string_view sql = kQueries[random() % std::size(kQueries)];
    const SubscribeOptions options = site.At(static_cast<Placement>(random() % 4));
    ReadSome(Must((own ? *own : site.sink).Subscribe(sql, options)), sql);
  }
}

void ChangeRules(Site& site) {
  for (; !site.stopping; ++site.rules, Pause(100)) {
    const std::string name = Cat("rule", site.rules.load());
    const std::string text = Cat("CREATE RULE ", name, " DISABLED IF SELECT n FROM s");
    Rule rule = std::move(Must(site.sink.Deploy(text, {.target = {site.lower.endpoint()}}))[0]);
    Require(rule.Enable(), "enabling");
    Subscription results =
        Must(site.sink.Subscribe(Cat("SELECT * FROM ", name), site.At(Placement::kAuto)));
    Require(rule.Replace("SELECT n FROM s WHERE key < 3"), "replacing");
    ReadSome(std::move(results), name);
    // Not before the reading: results from ahead of the pause could still be waiting for a worker.
    Require(rule.Disable(), "disabling");
    Require(rule.Enable(), "enabling again");
    Require(rule.Remove(), "dropping");
  }
}

void PushInBursts(Site& site) {
  std::optional<Subscription> reader;
  for (; !site.stopping; site.pushed += kBurst, Pause(200)) {
    Node node = Client();
    Publisher publisher = Must(node.Advertise(
        "pushed", SampleSchema(), {.allow_blocking = true, .to = site.lower.endpoint()}));
    if (!reader) {
      reader = Must(site.sink.Subscribe("SELECT * FROM pushed", site.At(Placement::kAuto)));
    }
    PublishBurst(publisher, site.pushed);
    Require(publisher.Close(absl::OkStatus(), kLongestWait), "pushing");
    for (int64_t n = 0; n < kBurst; ++n)
      Expect(NextOf(*reader), site.pushed + n, "the hub's reader");
  }
}

void RestartAProducer(Site& site) {
  std::optional<Subscription> reader;
  for (; !site.stopping; ++site.restarts, Pause(300)) {
    Node node = Must(Node::Create({.listen = {site.restarting_endpoint}, .workers = 1}));
    Publisher publisher = Must(node.Advertise("runs", SampleSchema(), {.allow_blocking = true}));
    if (!reader) {
      Require(site.relay
                  .Deploy("CREATE VIEW next AS SELECT a.n AS n FROM runs a, runs b WHERE a MEETS b")
                  .status(),
              "deploying");
      reader = Must(site.relay.Subscribe("SELECT * FROM next", {.rejoin = kLongestWait}));
    }
    Require(publisher.WaitForSubscribers(1, kLongestWait), "waiting for the relay's rule");
    // The reader must be back too, or its Gap would stand for some of this run.
    for (bool is_back = false; !is_back; Pause(10)) {
      for (const SubscriberStats& each : Must(site.relay.Stats()).subscribers) {
        is_back |= each.text.ends_with("next");
      }
    }
    PublishBurst(publisher, 0);
    for (int64_t n = 0; n + 1 < kBurst; ++n) Expect(NextOf(*reader), n, "the rejoining reader");
    Require(node.Shutdown(), "shutting down");
    Require(NextOf(*reader).gap() != nullptr, "a restart left no Gap");
  }
}

void ReadEveryEvent(Site& site, Subscription subscription, bool slowly) {
  int64_t next = 0;
  for (Item item = NextOf(subscription); Spell(item) != "end"; item = NextOf(subscription)) {
    if (const Gap* gap = item.gap(); slowly && gap != nullptr) {
      const auto count = static_cast<int64_t>(gap->count.value_or(0));
      next += count;
      site.dropped += count;
      continue;
    }
    Expect(item, next++, "a standing subscriber");
    if (slowly) Pause(2);
  }
  Require(next == site.published, Cat("a subscriber can account for only ", next, " events"));
}

void ReadSums(Site& site, Subscription subscription) {
  int64_t next = 0;
  for (Item item = NextOf(subscription); item.event() != nullptr; item = NextOf(subscription)) {
    const int64_t count = Must(item.event()->record["events"].Get<int64_t>());
    Expect(item, count * next + count * (count - 1) / 2, "the aggregate");
    next += count;
  }
  Require(next == site.published, Cat("the aggregate counted only ", next, " events"));
}

}  // namespace dquob::soak
