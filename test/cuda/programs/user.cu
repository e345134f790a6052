// A user's program around the CUDA of row_sums.mlir. It prints what each way of calling gives.
#include "model.cu"

static float x[3 * 256], y[3];
static int64_t x_sizes[] = {3, 256}, y_sizes[] = {3};
static irkit_context context;

static void report(irkit_status status) {
  if (status == IRKIT_OK) printf("%g %g %g\n", y[0], y[1], y[2]);
  else printf("%s\n", context.error.message);
  memset(y, 0, sizeof y);
}

int main() {
  for (int k = 0; k < 3 * 256; k++) x[k] = k / 256 + 1;
  irkit_tensor input = {x, 2, x_sizes}, output = {y, 1, y_sizes};
  report(irkit_run_main(&input, &output, &context));
  report(irkit_run_main(&output, &output, &context));

  irkit_run_main_release(&context); // the next call sets the device up again
  if (cudaMalloc(&input.data, sizeof x) || cudaMalloc(&output.data, sizeof y)) return 1;
  if (cudaMemcpy(input.data, x, sizeof x, cudaMemcpyHostToDevice)) return 1;
  if (irkit_run_main_on_device(&input, &output, &context)) return 1;
  const irkit_status status = irkit_run_main_wait(&context);
  if (cudaMemcpy(y, output.data, sizeof y, cudaMemcpyDeviceToHost)) return 1;
  report(status);

  input.data = (char *)input.data + 4;
  report(irkit_run_main_on_device(&input, &output, &context));
  irkit_run_main_release(&context);
  return context.device != NULL;
}
