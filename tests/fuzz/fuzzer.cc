// Hands libFuzzer's inputs to the target that the program is named for, as in fuzz_sql.
// With --seeds=FOLDER, it writes the target's seeds there instead.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>

#include "base/status.h"
#include "tests/fuzz/support.h"
#include "tests/fuzz/target.h"

namespace {

dquob::fuzz::Target target;

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::string program = (*argv)[0];
  const auto found = dquob::fuzz::Targets().find(program.substr(program.rfind('_') + 1));
  dquob::fuzz::Require(found != dquob::fuzz::Targets().end(), "the program is named for a target");
  target = found->second;

  constexpr std::string_view kFlag = "--seeds=";
  const std::string_view word = *argc == 2 ? (*argv)[1] : "";
  if (!word.starts_with(kFlag)) return 0;
  int count = 0;
  for (const std::string& seed : target.seeds()) {
    std::ofstream(dquob::Cat(word.substr(kFlag.size()), "/seed-", count++), std::ios::binary)
        << seed;
  }
  std::_Exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
