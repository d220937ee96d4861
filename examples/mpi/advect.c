// A parallel model: the wind carries a tracer eastward round the globe. Each rank holds a band of
// longitudes, and pushes its block of the field to a hub at every step.
// Usage: mpirun -np N advect ENDPOINT
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#include "dquob/producer.h"

enum { LATITUDES = 4, LONGITUDES = 360, STEPS = 3 };

static void check(int code) {
  if (code == DQUOB_OK) return;
  fprintf(stderr, "%s\n", dquob_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

// Moves every cell one place to the east. The last column goes to the next rank.
static void advect(float* tracer, size_t width, int rank, int ranks) {
  float edge[LATITUDES];
  for (size_t y = 0; y < LATITUDES; ++y) edge[y] = tracer[y * width + width - 1];
  MPI_Sendrecv_replace(edge, LATITUDES, MPI_FLOAT, (rank + 1) % ranks, 0,
                       (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (size_t y = 0; y < LATITUDES; ++y) {
    memmove(&tracer[y * width + 1], &tracer[y * width], (width - 1) * sizeof *tracer);
    tracer[y * width] = edge[y];
  }
}

int main(int argc, char** argv) {
  int rank;
  int ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (argc != 2 || ranks > LONGITUDES) {
    fprintf(stderr, "usage: mpirun -np N advect ENDPOINT, where N is at most %d\n", LONGITUDES);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }

  char to[256];
  char producers[32];
  snprintf(to, sizeof to, "to=%s", argv[1]);
  snprintf(producers, sizeof producers, "producers=%d", ranks);
  const char* schema = "table Air { q: [float]; q_shape: [int]; q_start: [int]; q_whole: [int]; }";
  const char* options[] = {to, producers, "allow_blocking=true", NULL};
  dquob_node* node;
  dquob_channel* channel;
  check(dquob_open(NULL, NULL, &node));
  check(dquob_advertise(node, "air", schema, options, &channel));

  const size_t west = (size_t)rank * LONGITUDES / (size_t)ranks;
  const size_t width = (size_t)(rank + 1) * LONGITUDES / (size_t)ranks - west;
  const size_t shape[] = {LATITUDES, width};
  const size_t start[] = {0, west};
  const size_t whole[] = {LATITUDES, LONGITUDES};
  // A plume begins at 89 degrees east, and is stronger in the north.
  float tracer[LATITUDES * LONGITUDES] = {0};
  for (size_t y = 0; y < LATITUDES && west <= 89 && 89 < west + width; ++y) {
    tracer[y * width + 89 - west] = (float)(360 * (y + 1));
  }

  for (int step = 0; step < STEPS; ++step) {
    dquob_set_block(channel, "q", DQUOB_FLOAT32, tracer, 2, shape, start, whole);
    check(dquob_publish(channel, DQUOB_NONE, step, DQUOB_FOREVER));
    check(dquob_advance(channel, DQUOB_NONE, step + 1));
    advect(tracer, width, rank, ranks);
  }
  check(dquob_end(channel, NULL, DQUOB_FOREVER));
  check(dquob_close(node, 30));
  MPI_Finalize();
  return 0;
}
