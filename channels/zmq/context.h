// ZeroMQ's contexts, made only when the process has the descriptors for them.
#ifndef DQUOB_CHANNELS_ZMQ_CONTEXT_H_
#define DQUOB_CHANNELS_ZMQ_CONTEXT_H_

#include <cstddef>
#include <memory>
#include <zmq.hpp>

namespace dquob {

// Whether the process could open this many more descriptors just now. ZeroMQ aborts if it cannot
// open one for a context's threads, or for listing the machine's interfaces as it binds.
bool HasSpareDescriptors(size_t count);

// Each has started its threads, and may throw zmq::error_t.
std::shared_ptr<zmq::context_t> NewContext();
// One for the whole process, since inproc:// works only within a context.
std::shared_ptr<zmq::context_t> SharedContext();

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_CONTEXT_H_
