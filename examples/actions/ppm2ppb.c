// An action that converts parts per million to parts per billion, in a record of any type: it
// multiplies every [float] field, in any table, by 1000.
//
//   cc -O2 -shared -fPIC -I include examples/actions/ppm2ppb.c -o actions/ppm2ppb.so
#include <dquob/plugin.h>

// `copy` has the layout of the record being visited, so the same offsets hold in it.
static void scale(const dquob_place* place, void* copy) {
  const dquob_field* field = place->field;
  if (field->stored != DQUOB_STORED_VECTOR || field->element != DQUOB_STORED_FLOAT) return;
  if (place->repeat) return;  // Another field shares this vector, and it is already scaled.

  float* values = (float*)((uint8_t*)copy + place->offset);
  for (size_t i = 0; i < place->count; ++i) values[i] *= 1000;
}

static void run(dquob_call* call) {
  uint8_t* copy = call->copy(call);
  if (copy == NULL) return;
  call->visit(call, scale, copy);
  call->emit(call, copy, call->record_size);
}

static const dquob_action actions[] = {{.name = "ppm2ppb", .run = run, .pure = 1}};
static const dquob_plugin plugin = {DQUOB_PLUGIN_BUILD, .actions = actions, .action_count = 1};

const dquob_plugin* dquob_get_plugin(void) { return &plugin; }
