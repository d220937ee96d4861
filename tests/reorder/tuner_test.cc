// How a channel serves the tuners of its predicates.
#include "channels/tuner.h"

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <utility>

#include "channels/channel.h"
#include "channels/index/outline.h"
#include "channels/queue.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

// Rejects every event, and logs its name.
class Named final : public Predicate {
 public:
  Named(char name, std::string& log) : name_(name), log_(log) {}

  bool Accepts(const uint8_t* /*record*/, const Envelope& /*envelope*/) override {
    if (!log_.ends_with(name_)) log_ += name_;
    return false;
  }
  bool ReadsTime() const override { return false; }

 private:
  char name_;
  std::string& log_;
};

class Obedient final : public Tuner {
 public:
  using Tuner::Propose;
  void Sample(const uint8_t* /*record*/, const Envelope& /*envelope*/) override {
    countdown().Restart(1e6);
  }
};

TEST(Tuner, WhatItProposesRunsFromTheNextEventAndOnlyWhileItsTapLeads) {
  const auto channel = std::make_shared<Channel>();
  const auto outline = std::make_shared<Outline>(Outline{"same", {{}}});
  std::string log;
  const auto attach = [&](char name, std::shared_ptr<Tuner> tuner) {
    auto predicate = std::make_unique<Named>(name, log);
    predicate->tuner = std::move(tuner);
    predicate->outline = outline;
    auto tap = std::make_shared<Tap>(std::move(predicate), std::make_shared<Queue>(QueueLimits()));
    channel->Attach(tap);
    return tap;
  };
  const auto send = [&] {
    Offer event(Sample(1));
    channel->Forward(event);
  };
  const auto first = std::make_shared<Obedient>();
  const auto second = std::make_shared<Obedient>();
  const std::shared_ptr<Tap> leader = attach('a', first);
  attach('x', second);
  send();
  first->Propose(std::make_unique<Named>('b', log));
  second->Propose(std::make_unique<Named>('y', log));
  send();
  first->Propose(std::make_unique<Named>('c', log));
  first->Propose(std::make_unique<Named>('d', log));
  send();
  channel->Detach(leader);
  send();
  EXPECT_EQ(log, "abdy");
}

}  // namespace
}  // namespace dquob
