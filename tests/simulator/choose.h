#ifndef DQUOB_TESTS_SIMULATOR_CHOOSE_H_
#define DQUOB_TESTS_SIMULATOR_CHOOSE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tests/simulator/env/dice.h"
#include "tests/simulator/scenario.h"

namespace dquob::sim {

Scenario ChooseScenario(uint64_t seed);

// Its steps, in order: who is there and what each reads; when each acts; whose query is moved; and
// what goes wrong.
void ChooseTopology(Dice& dice, Scenario& scenario);
void ChooseSchedule(Dice& dice, Scenario& scenario);
void ChooseMoves(Dice& dice, Scenario& scenario);
void ChooseFaults(Dice& dice, Scenario& scenario);

// A channel or a rule, as a query sees it.
struct Input {
  std::string name;
  Scenario::Query origin;  // Its kind, channels and rules.
};

// A query on one or two of `inputs`, whose places it leaves in `used`.
Scenario::Query ChooseQuery(Dice& dice, const Scenario& scenario, const std::vector<Input>& inputs,
                            std::vector<size_t>& used);

// A time shortly before, during or shortly after some producer's first run, if it goes to plan.
Nanos ChooseBusyTime(Dice& dice, const Scenario& scenario);

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_CHOOSE_H_
