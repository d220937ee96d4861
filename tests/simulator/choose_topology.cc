#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/status.h"
#include "tests/simulator/choose.h"

namespace dquob::sim {
namespace {

class TopologyChooser {
 public:
  TopologyChooser(Dice& dice, Scenario& scenario) : dice_(dice), scenario_(scenario) {}

  void Choose() {
    AddChannel("a");
    if (dice_.Percent(55)) AddChannel("b");
    for (size_t left = dice_.OneOf(std::array{0, 0, 1, 1, 1, 2, 2, 3}); left > 0; --left)
      AddRelay();
    if (!scenario_.servers.empty() && dice_.Percent(45)) {
      for (size_t left = 1 + dice_.Below(2); left > 0; --left) AddRule();
    }
    for (size_t left = 1 + dice_.Below(3); left > 0; --left) AddReader();
  }

 private:
  void AddLink(const std::string& client, const std::string& listener) {
    scenario_.links.push_back({client, listener});
    upstreams_[client].push_back(listener);
  }

  size_t AddServer(const std::string& role) {
    const std::string name = Cat(role, scenario_.servers.size());
    scenario_.servers.push_back({name});
    listeners_.push_back(name);
    return scenario_.servers.size() - 1;
  }

  void AddChannel(const std::string& name) {
    const size_t index = scenario_.channels.size();
    Scenario::Channel channel{.name = name, .starts_together = dice_.Percent(75)};
    std::vector<std::string>& origins = origins_.emplace_back();
    if (dice_.Percent(35)) {
      channel.hub = scenario_.servers.empty() || dice_.Percent(25) ? AddServer("hub") : 0;
      origins.push_back(scenario_.servers[*channel.hub].name);
    }
    for (size_t left = dice_.Percent(22) ? 2 : 1; left > 0; --left) {
      const std::string producer = Cat("pub", scenario_.producers.size());
      channel.producers.push_back(scenario_.producers.size());
      scenario_.producers.push_back({producer, index, /*allows_blocking=*/dice_.Percent(40),
                                     /*announces=*/!channel.hub && dice_.Percent(50)});
      if (channel.hub) {
        AddLink(producer, origins.front());
      } else {
        origins.push_back(producer);
        listeners_.push_back(producer);
      }
    }
    scenario_.channels.push_back(channel);
    inputs_.push_back({name, {.channels = {index}}});
  }

  // Later listeners are likelier, which makes chains.
  void AddRelay() {
    std::set<size_t> chosen;
    for (size_t left = 1 + dice_.Below(3); left > 0; --left) {
      chosen.insert(dice_.Percent(45) ? listeners_.size() - 1 : dice_.Below(listeners_.size()));
    }
    Scenario::Server& relay = scenario_.servers[AddServer("relay")];
    for (const size_t upstream : chosen) {
      relay.upstreams.push_back(listeners_[upstream]);
      AddLink(relay.name, listeners_[upstream]);
    }
  }

  // Whether `node` is `origin`, or relays it.
  bool Reaches(const std::string& node, const std::string& origin) {
    return node == origin ||
           std::ranges::any_of(upstreams_[node], [&](const std::string& upstream) {
             return Reaches(upstream, origin);
           });
  }

  void AddRule() {
    const size_t server = dice_.Below(scenario_.servers.size());
    const std::string& host = scenario_.servers[server].name;
    std::vector<Input> offered;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const auto is_reached = [&](const std::string& origin) { return Reaches(host, origin); };
      if (std::ranges::all_of(origins_[i], is_reached)) offered.push_back(inputs_[i]);
    }
    if (offered.empty()) return;
    std::vector<size_t> used;
    const size_t index = scenario_.rules.size();
    const Scenario::Rule& rule = scenario_.rules.emplace_back(
        Scenario::Rule{Cat("v", index), ChooseQuery(dice_, scenario_, offered, used)});
    inputs_.push_back({rule.name, rule.query});
    inputs_.back().origin.rules.insert(index);
    origins_.push_back({host});

    std::vector<Scenario::Deployment>& all = scenario_.deployments;
    if (!all.empty() && all.back().server == server && all.back().independent) {
      return all.back().rules.push_back(index);
    }
    all.push_back({.server = server, .rules = {index}, .independent = dice_.Percent(50)});
    if (dice_.Percent(50)) return;
    all.back().sender = Cat("admin", index);
    AddLink(all.back().sender, host);
  }

  void AddReader() {
    std::vector<size_t> used;
    Scenario::Reader reader{.name = Cat("sub", scenario_.readers.size()),
                            .query = ChooseQuery(dice_, scenario_, inputs_, used),
                            .from_upstreams = dice_.Percent(10),
                            .placement = static_cast<Placement>(dice_.Below(4))};
    for (const size_t input : used) {
      for (const std::string& origin : origins_[input]) AddRouteTo(origin, reader);
    }
    scenario_.readers.push_back(reader);
  }

  // Now and then the reader gets a second route.
  void AddRouteTo(const std::string& origin, Scenario::Reader& reader) {
    std::vector<std::string> routes;
    for (const std::string& listener : listeners_) {
      if (Reaches(listener, origin)) routes.push_back(listener);
    }
    do {
      if (Reaches(reader.name, origin) && !dice_.Percent(15)) return;
      const std::string route = dice_.Percent(50) ? routes.back() : dice_.OneOf(routes);
      if (std::ranges::count(reader.from, route) > 0) return;
      reader.from.push_back(route);
      AddLink(reader.name, route);
    } while (true);
  }

  Dice& dice_;
  Scenario& scenario_;
  std::vector<std::string> listeners_;
  std::map<std::string, std::vector<std::string>> upstreams_;
  std::vector<Input> inputs_;
  std::vector<std::vector<std::string>> origins_;  // The nodes where each of `inputs_` begins.
};

}  // namespace

void ChooseTopology(Dice& dice, Scenario& scenario) { TopologyChooser(dice, scenario).Choose(); }

Scenario ChooseScenario(uint64_t seed) {
  Dice dice(seed, "scenario");
  Scenario scenario;
  ChooseTopology(dice, scenario);
  ChooseSchedule(dice, scenario);
  Dice for_moves(seed, "moves");
  ChooseMoves(for_moves, scenario);
  ChooseFaults(dice, scenario);
  return scenario;
}

}  // namespace dquob::sim
