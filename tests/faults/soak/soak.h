// The actors of the soak, each of which has a thread to itself.
#ifndef DQUOB_TESTS_FAULTS_SOAK_SOAK_H_
#define DQUOB_TESTS_FAULTS_SOAK_SOAK_H_

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "dquob/node.h"
#include "tests/support/cutter.h"

namespace dquob::soak {

//   source  ==cut==>  relay and hub  ==cut==>  subscribers, and producers that push
//   restarting source  ---^
struct Site {
  Site();

  SubscribeOptions At(Placement placement) const;

  const std::string restarting_endpoint;
  Node source;
  Publisher publisher;
  Cutter upper;
  Node relay;
  Cutter lower;
  Node sink;

  std::atomic<bool> stopping = false;
  std::atomic<int64_t> published = 0;
  std::atomic<int64_t> pushed = 0;
  std::atomic<int64_t> dropped = 0;
  std::atomic<int64_t> cuts = 0;
  std::atomic<int64_t> visits = 0;
  std::atomic<int64_t> rules = 0;
  std::atomic<int64_t> restarts = 0;
};

// Ends the process with a message, unless `holds`.
void Require(bool holds, std::string_view what);
void Require(const absl::Status& status, std::string_view what);

// These go on until the site is stopping.
void Produce(Site& site);
void CutLinks(Site& site);
void Visit(Site& site);
void ChangeRules(Site& site);
void PushInBursts(Site& site);
void RestartAProducer(Site& site);

// These read to the End, which must follow the last event that was published. The first takes the
// numbers from 0, and the second the count and sum of each hundred.
void ReadEveryEvent(Site& site, Subscription subscription, bool slowly);
void ReadSums(Site& site, Subscription subscription);

}  // namespace dquob::soak

#endif  // DQUOB_TESTS_FAULTS_SOAK_SOAK_H_
