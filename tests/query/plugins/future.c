// A plug-in for an ABI that no node has.
#include <dquob/plugin.h>

static const dquob_plugin plugin = {.build = {.abi = DQUOB_PLUGIN_ABI + 1}};

const dquob_plugin* dquob_get_plugin(void) { return &plugin; }
