// A hub whose keys are limited to some names, on loopback.
#ifndef DQUOB_TESTS_QUOBLET_ACCESS_RIG_H_
#define DQUOB_TESTS_QUOBLET_ACCESS_RIG_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "dquob/node.h"
#include "dquob/record_builder.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {

inline constexpr absl::StatusCode kDenied = absl::StatusCode::kPermissionDenied;
inline constexpr std::string_view kAges = "SELECT * FROM ages";

// Every hidden channel, field and value in these tests has this word in it.
inline testing::Matcher<std::string> TellsNothing() {
  return testing::Not(testing::HasSubstr("secret"));
}

template <typename Row>
std::vector<std::string> NamesOf(const std::vector<Row>& rows, bool with_system = true) {
  std::vector<std::string> names;
  for (const Row& row : rows) {
    if (with_system || !row.name.starts_with("sys.")) names.push_back(row.name);
  }
  return names;
}

// The guest may read the view `ages`, and not the channel under it.
class Access : public testing::Test {
 protected:
  Access() { Must(hub_.Deploy("CREATE VIEW ages AS SELECT n FROM secret_patients")); }

  Security As(const KeyPair& key) const {
    return {.key = key, .server_keys = {{"", hub_key_.public_key()}}};
  }
  Node Client(const KeyPair& key) const {
    return Must(Node::Create({.security = As(key), .workers = 1}));
  }
  // A relay that may read everything, and gives the guest just `ages` and `later`.
  Node Relay() const {
    Security security = As(hub_key_);
    security.allow = {{Role::kSubscribe, guest_.public_key(), {"ages", "later"}}};
    return Listening({.listen = {FreshEndpoint("tcp")},
                      .upstreams = {EndpointOf(hub_)},
                      .security = security,
                      .workers = 1});
  }
  std::vector<Grant> Grants(std::vector<std::string> guests = {"ages", "later"},
                            Role role = Role::kSubscribe) const {
    return {{role, guest_.public_key(), std::move(guests)},
            {Role::kAdmin, team_.public_key(), {"team_*"}},
            {Role::kSubscribe, team_.public_key(), {"ages"}},
            {Role::kSubscribe, hub_key_.public_key()},
            {Role::kSubscribe, watcher_.public_key()},
            {Role::kAdmin, admin_.public_key()}};
  }
  static Subscription Read(Node& client, const Node& at, std::string_view sql,
                           Placement placement = Placement::kSource) {
    return Must(client.Subscribe(
        sql, {.from = {EndpointOf(at)}, .placement = placement, .timeout = kPatience}));
  }
  void Admit(int64_t n) {
    RecordBuilder builder(patient_);
    builder.Set("n", n).Set("secret_surname", "Mr secret").Set("secret_time", 1'000'000 * n);
    ASSERT_OK(patients_.Publish(Must(builder.Finish())));
  }
  // The rows of one period, as JSON. The channel must have at least one for this client.
  std::string RowsOf(Node& client, std::string_view channel, std::string_view key) {
    Subscription rows = Read(client, hub_, Cat("SELECT * FROM ", channel));
    std::string all;
    for (std::set<std::string> seen;;) {
      const Item item = Must(rows.Next(kPatience));
      if (item.event() == nullptr) return Cat("secret: ", Spell(item));
      if (!seen.insert(item.event()->record[key].ToJson()).second) return all;
      all += item.event()->record.ToJson();
    }
  }
  Target AtHub() const { return {EndpointOf(hub_), kPatience}; }

  const KeyPair hub_key_ = Must(KeyPair::Generate());
  const KeyPair guest_ = Must(KeyPair::Generate());
  const KeyPair team_ = Must(KeyPair::Generate());
  const KeyPair watcher_ = Must(KeyPair::Generate());
  const KeyPair admin_ = Must(KeyPair::Generate());
  const Schema patient_ = Must(Schema::FromText(
      "table secret_type { n: long; secret_surname: string; secret_time: long; }"));
  Node hub_ = Listening({.name = "hub",
                         .listen = {FreshEndpoint("tcp")},
                         .upcoming = {"secret_upcoming"},
                         .accept_rules = true,
                         .accept_channels = true,
                         .security = {.key = hub_key_, .allow = Grants()},
                         .workers = 1});
  Publisher patients_ = Must(hub_.Advertise("secret_patients", patient_, {.time = "secret_time"}));
};

}  // namespace dquob

#endif  // DQUOB_TESTS_QUOBLET_ACCESS_RIG_H_
