// Uses a model with state and one with open sizes, from C++ and from several threads at once.

#include <cassert>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#include "counter/counter.h"
#include "positives/positives.h"

static void count(const counter_weights *weights, int calls) {
  alignas(64) char workspace[COUNTER_WORKSPACE_BYTES + 1];
  irkit_context context = {};
  context.workspace = workspace;
  counter_state state;
  counter_reset(&state, weights);
  float doubled[COUNTER_OUTPUT_DOUBLED_COUNT];
  const int32_t first = 0, outside = 2;
  for (int call = 1; call <= calls; call++) {
    assert(counter_run(&context, weights, &state, &first, doubled) == IRKIT_OK);
    assert(doubled[0] == 2 * (1 + 10 * call) && doubled[3] == 2 * (4 + 40 * call));
    assert(counter_run(&context, weights, &state, &outside, doubled) == IRKIT_CHECK_FAILED);
    assert(!strcmp(context.error.node, "lookup"));
    assert(state.now.variable_total[1] == 2 + 20 * call);
  }
  assert(counter_run(&context, weights, nullptr, &first, doubled) == IRKIT_BAD_ARGUMENT);
  assert(counter_run(&context, weights, &state, nullptr, doubled) == IRKIT_BAD_ARGUMENT);
  assert(counter_run(nullptr, weights, &state, &first, doubled) == IRKIT_BAD_ARGUMENT);
  context.workspace = workspace + 1;
  assert(counter_run(&context, weights, &state, &first, doubled) == IRKIT_BAD_ARGUMENT);
  counter_release(&context);
}

static void find_positives(int most_rows) {
  alignas(64) char workspace[POSITIVES_WORKSPACE_BYTES + 1];
  irkit_context context = {};
  context.workspace = workspace;
  float *scaled, sums[POSITIVES_OUTPUT_SUMS_COUNT];
  int64_t *where, scaled_shape[2], where_shape[2];
  const std::vector<float> ones(3 * most_rows, 1);
  const auto run = [&](int64_t rows, int64_t columns) {
    const int64_t shape[] = {rows, columns};
    return positives_run(&context, ones.data(), shape, &scaled, scaled_shape, &where, where_shape, sums);
  };
  for (int rows = 0; rows <= most_rows; rows++) {
    assert(run(rows, 3) == IRKIT_OK);
    assert(scaled_shape[0] == rows && where_shape[0] == 2 * rows && sums[1] == -2 * rows);
    assert(!rows || (scaled[3 * rows - 1] == 3 && where[4 * rows - 2] == rows - 1));
  }
  assert(run(1, 2) == IRKIT_BAD_ARGUMENT && run(-1, 3) == IRKIT_BAD_ARGUMENT);
  positives_release(&context);
}

int main() {
  counter_weights weights;
  assert(counter_load_weights(&weights, "counter/counter.weights") == IRKIT_OK);
  std::vector<std::thread> threads;
  for (int copy = 0; copy < 2; copy++) {
    threads.emplace_back(count, &weights, 1000);
    threads.emplace_back(find_positives, 300);
  }
  for (std::thread &thread : threads) thread.join();
  counter_free_weights(&weights);

  irkit_context context = {};
  counter_state state = {};
  assert(counter_run(&context, &weights, &state, nullptr, nullptr) == IRKIT_BAD_ARGUMENT);
  assert(!strcmp(context.error.message, "the weights are not loaded"));
}
