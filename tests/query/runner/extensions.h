// The user code that test queries can call.
#ifndef DQUOB_TESTS_QUERY_RUNNER_EXTENSIONS_H_
#define DQUOB_TESTS_QUERY_RUNNER_EXTENSIONS_H_

#include <string>
#include <vector>

#include "dquob/extension.h"
#include "query/registry.h"

namespace dquob {

//   twice(n)     2 * n; pure
//   checked(n)   n, but an error if it is negative and an exception if it is 13; not pure
std::vector<Function> TestFunctions();

// Each reads the integer field `n`.
//
//   repeat(k)    emits the record k times; refuses any other arguments
//   odd          drops it unless n is odd
//   picky        forwards it, and then fails as `checked` does
//   total(start) emits a new type, {n, total}, with a running total of n
//   liar         emits a record of a type that it did not declare
std::vector<Action> TestActions();

// Where the build puts the plug-ins of a folder of the source tree.
std::string BuiltFolder(const std::string& folder);

// All of those, and the example plug-ins.
const Registry& TestRegistry();

}  // namespace dquob

#endif  // DQUOB_TESTS_QUERY_RUNNER_EXTENSIONS_H_
