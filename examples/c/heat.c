// Lets heat spread through a plate from its hot edge, and publishes the plate at each step.
// Usage: c_heat [ENDPOINT]
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dquob/producer.h"

enum { ROWS = 24, COLUMNS = 32, STEPS = 50 };

static void check(int code) {
  if (code == DQUOB_OK) return;
  fprintf(stderr, "%s\n", dquob_error());
  exit(1);
}

static void diffuse(double plate[ROWS][COLUMNS]) {
  double old[ROWS][COLUMNS];
  memcpy(old, plate, sizeof old);
  for (int y = 1; y < ROWS - 1; ++y) {
    for (int x = 1; x < COLUMNS - 1; ++x) {
      plate[y][x] = (old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1]) / 4;
    }
  }
}

int main(int argc, char** argv) {
  const char* schema = "table Plate { celsius: [double]; celsius_shape: [long]; }";
  const char* options[] = {"allow_blocking=true", NULL};
  dquob_node* node;
  dquob_channel* channel;
  check(dquob_open(argc > 1 ? argv[1] : "tcp://127.0.0.1:7400", NULL, &node));
  check(dquob_advertise(node, "plate", schema, options, &channel));
  check(dquob_wait_for_subscribers(channel, 1, DQUOB_FOREVER));

  double plate[ROWS][COLUMNS] = {{0}};
  const size_t shape[] = {ROWS, COLUMNS};
  for (int x = 0; x < COLUMNS; ++x) plate[0][x] = 100;
  for (int step = 1; step <= STEPS; ++step) {
    diffuse(plate);
    dquob_set_array(channel, "celsius", DQUOB_FLOAT64, plate, 2, shape);
    check(dquob_publish(channel, DQUOB_NONE, step, DQUOB_FOREVER));
    check(dquob_advance(channel, DQUOB_NONE, step + 1));
  }
  check(dquob_end(channel, NULL, DQUOB_FOREVER));
  check(dquob_close(node, 30));
  return 0;
}
