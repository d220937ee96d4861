// A plug-in that uses every call of the C interface, well and badly.
#include <dquob/plugin.h>
#include <stdlib.h>
#include <string.h>

static int64_t live_states = 0;

// describe(path): a new type, with how many events came before, the root's fields, and one value.
static void bind_describe(dquob_call* call) {
  if (call->argument_count != 1 || call->arguments[0].type != DQUOB_STRING) {
    call->fail(call, "takes a path");
    return;
  }
  size_t size = 0;
  const uint8_t* bfbs = call->schema(call, &size);
  if (size < 8 || memcmp(bfbs + 4, "BFBS", 4) != 0) call->fail(call, "no schema");
  call->declare(call,
                "table Last { name: string; } table Summary { before: long; fields: long; "
                "last: Last; integer: long = null; text: string; reals: [double]; } "
                "root_type Summary;");
  call->state = calloc(1, sizeof(int64_t));
  ++live_states;
}

static void run_describe(dquob_call* call) {
  char path[64] = {0};
  for (size_t i = 0; i < call->arguments[0].length && i + 1 < sizeof(path); ++i) {
    path[i] = ((const char*)call->arguments[0].data)[i];
  }
  int64_t* before = call->state;
  call->set(call, "before", &(dquob_value){DQUOB_INTEGER, .integer = (*before)++});

  size_t count = 0;
  while (call->field(call, DQUOB_ROOT, count) != NULL) ++count;
  const char* last = call->field(call, DQUOB_ROOT, count - 1)->name;
  call->set(call, "fields", &(dquob_value){DQUOB_INTEGER, .integer = (int64_t)count});
  call->set(call, "last.name", &(dquob_value){DQUOB_STRING, .data = last, .length = strlen(last)});

  const dquob_value value = call->get(call, path);
  if (value.type == DQUOB_INTEGER) call->set(call, "integer", &value);
  if (value.type == DQUOB_STRING) call->set(call, "text", &value);
  if (value.type == DQUOB_FLOAT_ARRAY) call->set(call, "reals", &value);
  call->emit_new(call);
}

static void release_describe(void* state) {
  free(state);
  --live_states;
}

// Forwards the event, and then makes the mistake that its step picks.
static void run_blunder(dquob_call* call) {
  call->emit(call, call->record, call->record_size);
  uint8_t* copy = call->copy(call);
  switch (call->step) {
    case 1:
      call->fail(call, "on purpose");
      break;
    case 2:
      copy[3] = 0x7F;
      call->emit(call, copy, call->record_size);
      break;
    case 3:
      call->emit(call, NULL, 0);
      break;
    case 4:
      call->declare(call, "table T {}");
      break;
    case 5:
      call->get(call, "nosuch");
      break;
    default:
      break;
  }
}

static void dot(dquob_call* call) {
  const dquob_value* in = call->arguments;
  if (in[0].length != in[1].length) {
    call->fail(call, "the lengths differ");
    return;
  }
  dquob_value sum = {.type = DQUOB_DOUBLE};
  for (size_t i = 0; i < in[0].length; ++i) {
    sum.real += ((const float*)in[0].data)[i] * ((const double*)in[1].data)[i];
  }
  call->give(call, &sum);
}

static void count_states(dquob_call* call) {
  call->give(call, &(dquob_value){DQUOB_INTEGER, .integer = live_states});
}

static const uint32_t two_arrays[] = {DQUOB_FLOAT_ARRAY, DQUOB_DOUBLE_ARRAY};
static const dquob_function functions[] = {
    {"dot", two_arrays, 2, DQUOB_DOUBLE, dot, .pure = 1},
    {.name = "live_states", .result = DQUOB_INTEGER, .call = count_states},
};
static const dquob_action actions[] = {
    {.name = "describe", .bind = bind_describe, .run = run_describe, .release = release_describe},
    {.name = "blunder", .run = run_blunder},
};
static const dquob_plugin plugin = {DQUOB_PLUGIN_BUILD, actions, 2, functions, 2};

const dquob_plugin* dquob_get_plugin(void) { return &plugin; }
