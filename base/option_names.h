// How a message names an option, which is as the program's user would write it.
#ifndef DQUOB_BASE_OPTION_NAMES_H_
#define DQUOB_BASE_OPTION_NAMES_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace dquob {

// The way in which a program sets its options.
enum class FrontEnd : uint8_t { kCpp, kCommandLine, kPython, kC };

// For the whole process, from any thread. It is kCpp until this is called. A message that crosses a
// link thus names the option as the node that made the message takes it.
void SetFrontEnd(FrontEnd front_end);

enum class OptionId : uint8_t {
  kActions,
  kAllow,
  kInsecure,
  kJoinMemory,
  kKey,
  kLateness,
  kMaxBytes,
  kMaxWait,
  kMemory,
  kPartitionBy,
  kServerKey,
  kStepLateness,
  kUpstreams,
};

// Such as "--join-memory", or "NodeOptions::join_memory_bytes".
std::string_view OptionName(OptionId option);
// Such as "--limit work=N", or "Limits::work".
std::string LimitName(std::string_view limit);

}  // namespace dquob

#endif  // DQUOB_BASE_OPTION_NAMES_H_
