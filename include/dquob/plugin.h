// The C interface of a plug-in: a shared library, in a node's actions folder, that offers actions
// and functions. It needs this header and links with nothing. For C++ in the node's own program,
// dquob/extension.h is simpler.
//
//   static void run(dquob_call* call) { call->emit(call, call->record, call->record_size); }
//   static const dquob_action actions[] = {{.name = "forward", .run = run}};
//   static const dquob_plugin plugin = {DQUOB_PLUGIN_BUILD, .actions = actions, .action_count = 1};
//   const dquob_plugin* dquob_get_plugin(void) { return &plugin; }
//
// Within one ABI version, structs only gain members at their ends, and zero keeps the old meaning.
// So a plug-in goes on working with later nodes.
#ifndef DQUOB_PLUGIN_H_
#define DQUOB_PLUGIN_H_

// NOLINTBEGIN: this is C.
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DQUOB_PLUGIN_ABI 1

// The types of values.
enum {
  DQUOB_NULL,
  DQUOB_BOOL,           // `integer` is 0 or 1.
  DQUOB_INTEGER,        // `integer`
  DQUOB_DOUBLE,         // `real`
  DQUOB_STRING,         // `length` bytes at `data`. No NUL need follow.
  DQUOB_TIMESTAMP,      // `integer` is nanoseconds since 1970.
  DQUOB_INTEGER_ARRAY,  // `length` int64_t at `data`.
  DQUOB_FLOAT_ARRAY,    // `length` floats at `data`.
  DQUOB_DOUBLE_ARRAY,   // `length` doubles at `data`.
};

// This struct never grows.
typedef struct dquob_value {
  uint32_t type;
  int64_t integer;
  double real;
  const void* data;
  size_t length;
} dquob_value;

// How a field is stored, numbered as FlatBuffers' reflection numbers it.
enum {
  DQUOB_STORED_NONE,
  DQUOB_STORED_UNION_TAG,
  DQUOB_STORED_BOOL,
  DQUOB_STORED_INT8,
  DQUOB_STORED_UINT8,
  DQUOB_STORED_INT16,
  DQUOB_STORED_UINT16,
  DQUOB_STORED_INT32,
  DQUOB_STORED_UINT32,
  DQUOB_STORED_INT64,
  DQUOB_STORED_UINT64,
  DQUOB_STORED_FLOAT,
  DQUOB_STORED_DOUBLE,
  DQUOB_STORED_STRING,
  DQUOB_STORED_VECTOR,
  DQUOB_STORED_OBJECT,  // A table or struct.
  DQUOB_STORED_UNION,
  DQUOB_STORED_ARRAY,  // Of fixed length, inside a struct.
};

// For dquob_call.field: the table that events are.
#define DQUOB_ROOT (-1)

// A field of the input's schema.
typedef struct dquob_field {
  const char* name;
  uint32_t stored;
  uint32_t element;  // How each element of a vector or array is stored.
  int32_t object;    // Which table or struct it is or holds, if either of those is an OBJECT.
  uint32_t offset;   // Of a struct's field: where its bytes are in the struct.
} dquob_field;

// Where a record keeps a field's value.
typedef struct dquob_place {
  const dquob_field* field;
  size_t offset;  // From the record's start to the scalar, struct, first element or first byte.
  size_t count;   // Of a vector's elements or a string's bytes; otherwise 1.
  int repeat;     // Whether an earlier place had this very vector or string: fields can share one.
} dquob_place;

// One call from the node, and what it can do. Pointers that the node gives are valid until the
// plug-in returns. Whatever the plug-in gives is copied. A misuse fails the call, with a message.
typedef struct dquob_call dquob_call;
struct dquob_call {
  // Those of a function, or the constants after an action's name.
  const dquob_value* arguments;
  size_t argument_count;
  // An action's own. What `bind` stores here, each `run` and then `release` is given.
  void* state;

  // The event, in `run`. Others share these bytes, so never write to them.
  const uint8_t* record;
  size_t record_size;
  int64_t time_ns;
  int64_t step;
  uint64_t sequence;

  // Anywhere. Refuses the rule in `bind`. Elsewhere it loses the event, with whatever was emitted
  // for it, and the rule reports a Gap.
  void (*fail)(dquob_call* call, const char* message);

  // In a function. Sets the result, which is otherwise NULL.
  void (*give)(dquob_call* call, const dquob_value* result);

  // In `bind` or `run`. Field `index` of DQUOB_ROOT or of a dquob_field.object; null past the last.
  const dquob_field* (*field)(dquob_call* call, int32_t object, size_t index);
  // In `bind` or `run`. The input's schema as a .bfbs, for a plug-in that uses FlatBuffers.
  const uint8_t* (*schema)(dquob_call* call, size_t* size);
  // In `bind`. Gives the results another type than the input's, as .fbs text.
  void (*declare)(dquob_call* call, const char* fbs);

  // The rest are for `run`. To drop an event, emit nothing.

  // The event's value at a path such as "pos.x" or "tags.0". An enum is given as its number.
  dquob_value (*get)(dquob_call* call, const char* path);
  // Calls `visitor` for each scalar, struct, string, and vector of scalars or structs that the
  // event stores, in any table at any depth. A table that is shared is entered once.
  void (*visit)(dquob_call* call, void (*visitor)(const dquob_place* place, void* context),
                void* context);
  // A private, aligned copy of `record`, to change in place and emit. Null if memory is spent.
  uint8_t* (*copy)(dquob_call* call);
  // Emits a FlatBuffer of the results' type, and verifies it. `record` itself is forwarded, and
  // what `copy` gave is handed over, with no further copy; do not touch that again.
  void (*emit)(dquob_call* call, const uint8_t* bytes, size_t size);
  // Sets a field, such as "pos.x", of a new record of the results' type.
  void (*set)(dquob_call* call, const char* path, const dquob_value* value);
  // Emits that record, and starts an empty one.
  void (*emit_new)(dquob_call* call);
};

// What `THEN FUNC name(argument, ...)` runs.
typedef struct dquob_action {
  const char* name;
  // Called each time a rule that names the action is compiled, perhaps on several threads at once.
  // If it is null, the action takes any type and no arguments.
  void (*bind)(dquob_call* call);
  // Called for each of the rule's results, in order, by one thread at a time for each `bind`.
  void (*run)(dquob_call* call);
  // Called once, on any thread, for each `bind` that stored a state, even if it failed. May be
  // null.
  void (*release)(void* state);
  // Promises that what is emitted depends only on the event and the arguments.
  int pure;
} dquob_action;

// A function for use in expressions.
typedef struct dquob_function {
  const char* name;
  const uint32_t* arguments;  // Their types.
  size_t argument_count;
  uint32_t result;
  // May be called by several threads at once.
  void (*call)(dquob_call* call);
  // Promises that the result depends only on the arguments, and that a call has no other effect.
  int pure;
  // Unless this is set, a NULL argument gives NULL without a call.
  int takes_null;
} dquob_function;

// The header that a plug-in was built with. Set it with DQUOB_PLUGIN_BUILD.
typedef struct dquob_build {
  uint32_t abi;
  uint32_t plugin_size;
  uint32_t action_size;
  uint32_t function_size;
  uint32_t call_size;
  uint32_t field_size;
  uint32_t place_size;
} dquob_build;

typedef struct dquob_plugin {
  dquob_build build;
  const dquob_action* actions;
  size_t action_count;
  const dquob_function* functions;
  size_t function_count;
} dquob_plugin;

#define DQUOB_PLUGIN_BUILD                                                                    \
  .build = {                                                                                  \
      DQUOB_PLUGIN_ABI,   sizeof(dquob_plugin), sizeof(dquob_action), sizeof(dquob_function), \
      sizeof(dquob_call), sizeof(dquob_field),  sizeof(dquob_place)}

// Every plug-in defines this. What it returns must last, as the library is never unloaded.
__attribute__((visibility("default"))) const dquob_plugin* dquob_get_plugin(void);

#ifdef __cplusplus
}
#endif
// NOLINTEND

#endif  // DQUOB_PLUGIN_H_
