#ifndef DQUOB_TESTS_SIMULATOR_FRAME_TEXT_H_
#define DQUOB_TESTS_SIMULATOR_FRAME_TEXT_H_

#include <string>

#include "dquob/buffer.h"

namespace dquob::sim {

// One line for people. It is empty for pings and acknowledgements, which would drown the rest.
std::string FrameText(Bytes frame);

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_FRAME_TEXT_H_
