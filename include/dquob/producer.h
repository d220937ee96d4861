// The C interface for programs that publish. dquob.f90 is a Fortran module over it.
//
//   dquob_open("tcp://127.0.0.1:7400", NULL, &node);
//   dquob_advertise(node, "heat", "table Heat { kelvin: [float]; }", NULL, &channel);
//   dquob_set_array(channel, "kelvin", DQUOB_FLOAT32, kelvin, 1, &count);
//   dquob_publish(channel, DQUOB_NONE, step, DQUOB_FOREVER);
//   dquob_end(channel, NULL, DQUOB_FOREVER);
//   dquob_close(node, 30);
//
// Text is UTF-8 and ends with a NUL. No pointer is kept once a call has returned. `options` is
// NULL, or a list of "name=value" that ends with NULL; docs/c.md has the names. A `timeout` is in
// seconds. Each channel is used by one thread at a time, and dquob_close by one thread alone;
// otherwise any thread may make any call.
#ifndef DQUOB_PRODUCER_H_
#define DQUOB_PRODUCER_H_

// NOLINTBEGIN: this is C.
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dquob_node dquob_node;
typedef struct dquob_channel dquob_channel;

// What a call that returns `int` returns.
enum {
  DQUOB_OK = 0,
  DQUOB_INVALID = 1,  // An argument, option, schema or event is at fault.
  DQUOB_TIMEOUT = 2,  // The timeout passed.
  DQUOB_LIMIT = 3,    // A limit was reached, or memory ran out.
  DQUOB_DENIED = 4,   // The peer refuses our key, or the request.
  DQUOB_FAILED = 5,   // Anything else, such as an unreachable peer.
};

// The elements of an array. None has the number of a type in plugin.h, so a mix-up is refused.
enum {
  DQUOB_BOOL8 = 101,  // One byte, 0 or 1, as C's bool is.
  DQUOB_INT8 = 102,
  DQUOB_UINT8 = 103,
  DQUOB_INT16 = 104,
  DQUOB_UINT16 = 105,
  DQUOB_INT32 = 106,
  DQUOB_UINT32 = 107,
  DQUOB_INT64 = 108,
  DQUOB_UINT64 = 109,
  DQUOB_FLOAT32 = 110,
  DQUOB_FLOAT64 = 111,
};

// A time or step that is not given.
#define DQUOB_NONE INT64_MIN
// Any negative timeout never passes.
#define DQUOB_FOREVER (-1.0)

// Why this thread's latest failed call failed. Never NULL; valid until the thread's next failure.
const char* dquob_error(void);

// Starts a node that listens at the endpoint `listen`, or nowhere if that is NULL.
int dquob_open(const char* listen, const char* const* options, dquob_node** node);

// The `index`th endpoint that it listens on, with the port that was chosen; NULL past the last.
const char* dquob_endpoint(const dquob_node* node, size_t index);

// Reads the files and folders of the `allow` options again, and ends what a key may no longer have.
// A file that has gone grants nothing, and one that cannot be read grants what it did before. The
// error names those files; the others have taken effect even so.
int dquob_reload_keys(dquob_node* node);

// Makes a channel, whose handle is valid until dquob_close. `schema` is `.fbs` text, or NULL if the
// option `schema_file` is given.
int dquob_advertise(dquob_node* node, const char* name, const char* schema,
                    const char* const* options, dquob_channel** channel);

// Waits until `count` subscribers that read the channel have their whole query in place.
int dquob_wait_for_subscribers(dquob_channel* channel, size_t count, double timeout);

// These copy a value into a field of the channel's next event. A field of a table, struct or union
// is named as "pos.x". Numbers are converted to the field's type; an integer must fit. Any mistake
// is reported by dquob_publish.
void dquob_set_integer(dquob_channel* channel, const char* field, int64_t value);
void dquob_set_real(dquob_channel* channel, const char* field, double value);
// For a string, an enum's name, or a timestamp in ISO 8601. NULL leaves the field absent.
void dquob_set_text(dquob_channel* channel, const char* field, const char* text);
// `data` is contiguous and row-major, with `rank` axes whose lengths are in `shape`. The field gets
// the elements. If the schema has a field of that name with "_shape" added, it gets the lengths.
// With a rank of 0, `data` is one number for a scalar field.
void dquob_set_array(dquob_channel* channel, const char* field, int type, const void* data,
                     size_t rank, const size_t* shape);

// As dquob_set_array, for a block of a larger array, such as one process's part of a grid. `start`
// is the position of its first element, from 0, and `whole` has the larger array's lengths. The
// block must lie inside it. The schema needs integer vectors with "_shape", "_start" and "_whole"
// added to the field's name, and a query joins the blocks with assemble(x, x_start, x_whole).
void dquob_set_block(dquob_channel* channel, const char* field, int type, const void* data,
                     size_t rank, const size_t* shape, const size_t* start, const size_t* whole);

// As dquob_set_array, but gives the field's own elements, for the caller to write, all of them,
// before dquob_publish. Nothing is copied. `type` must be the vector's own. The pointer is valid
// until the event is published or found unwanted. It is NULL after a mistake, which dquob_error
// then has.
void* dquob_borrow_array(dquob_channel* channel, const char* field, int type, size_t rank,
                         const size_t* shape);

// Sets `*wanted` to whether any subscriber could want the next event, of which all but the vectors
// has been set. If so, set those and call dquob_publish. If not, the event counts as published, and
// the next one is empty. It never waits.
int dquob_wants(dquob_channel* channel, int64_t time_ns, int64_t step, int* wanted);

// Publishes the fields set since the last call, to every subscriber that wants them or to none.
// `time_ns` needs the option `own_clock`. It waits only for blocking subscribers. After
// DQUOB_TIMEOUT the event is kept, and the call may be repeated; setting a field starts a new one.
int dquob_publish(dquob_channel* channel, int64_t time_ns, int64_t step, double timeout);

// Verifies and publishes a finished FlatBuffer, which has no size prefix.
int dquob_publish_bytes(dquob_channel* channel, const void* bytes, size_t size, int64_t time_ns,
                        int64_t step, double timeout);

// Promises that no later event has an earlier time or step.
int dquob_advance(dquob_channel* channel, int64_t time_ns, int64_t step);

// Ends the stream: as complete if `error` is NULL, or else as failed, with that message. With the
// option `to`, it waits until that node has everything, and may be repeated after DQUOB_TIMEOUT.
int dquob_end(dquob_channel* channel, const char* error, double timeout);

// Waits until subscribers have everything, and then frees the node and its channels, whatever it
// returns. A stream that dquob_end has not ended ends as failed. `node` may be NULL.
int dquob_close(dquob_node* node, double timeout);

#ifdef __cplusplus
}
#endif
// NOLINTEND

#endif  // DQUOB_PRODUCER_H_
