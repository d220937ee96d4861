// The library's options and parameters, from what the Python layer passes.
#ifndef DQUOB_PYTHON_NATIVE_OPTIONS_H_
#define DQUOB_PYTHON_NATIVE_OPTIONS_H_

#include "absl/time/time.h"
#include "dquob/node.h"
#include "dquob/recording.h"
#include "dquob/replay.h"
#include "python/native/interpreter.h"

namespace dquob::python {

// From seconds or a timedelta. None is for ever.
absl::Duration ToDuration(py::handle value);

Parameters ToParameters(const py::dict& values);
py::object FromParameter(const Parameter& value);

// Each is a role, a list of patterns, and a PublicKey or the bytes of a path.
std::pair<std::vector<Grant>, std::vector<GrantFile>> ToGrants(const py::list& given);

// Each takes a dict with the struct's names. What is None keeps its default, except a timeout.
NodeOptions ToNodeOptions(const py::dict& given);
ChannelOptions ToChannelOptions(const py::dict& given);
SubscribeOptions ToSubscribeOptions(const py::dict& given);
Target ToTarget(const py::dict& given);
DeployOptions ToDeployOptions(const py::dict& given);
WorkOptions ToWorkOptions(const py::dict& given);
RecordingWriterOptions ToWriterOptions(const py::dict& given);
RecordingReaderOptions ToReaderOptions(const py::dict& given);
ReplayOptions ToReplayOptions(const py::dict& given);

const char* PlacementWord(Placement placement);

}  // namespace dquob::python

#endif  // DQUOB_PYTHON_NATIVE_OPTIONS_H_
