// A small event type, and streams of it as text that is easy to compare.
#ifndef DQUOB_TESTS_SUPPORT_SAMPLES_H_
#define DQUOB_TESTS_SUPPORT_SAMPLES_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "dquob/item.h"

namespace dquob {

// table Sample { n: long; key: int; pad: [ubyte]; }
const Schema& SampleSchema();
// Its key is n % 3.
Record Sample(int64_t n, size_t pad_bytes = 0);

// An event is its field `n`; the others are "progress TIME STEP", "gap COUNT", and "end" or
// "failed: MESSAGE".
std::string Spell(const Item& item);

// "from", ..., "to - 1", and then "end".
std::vector<std::string> NumbersThenEnd(int64_t from, int64_t to);

}  // namespace dquob

#endif  // DQUOB_TESTS_SUPPORT_SAMPLES_H_
