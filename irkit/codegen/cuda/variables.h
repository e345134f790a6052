/* Keeping a function's state on the device. A step reads one copy and fills the other, so a step
 * that fails changes nothing. Nothing here is `inline`, which would make it device code too. */

namespace {

/* Calls `visit(input, output, offset, bytes)` for each variable, and gives the bytes of all. */
template <typename Visit> static size_t each_variable(const Call &call, Visit visit) {
  size_t offset = 0;
  for (size_t back = call.state_count; back > 0; back--) {
    const size_t input = call.entry.input_count - back;
    const Parameter &type = call.parameter(input);
    const i64 bytes = array_bytes(type.element_bytes, type.sizes.begin(), type.sizes.size());
    visit(input, call.count() - back, offset, bytes);
    offset += bytes / 256 * 256 + 256;
  }
  return offset;
}

/* Uploads the variables whose inputs have data. Before the first step, all must have. */
static bool set_variables(const Call &call) {
  irkit_context *context = call.context;
  DeviceState &device = state(context);
  bool is_whole = true;
  const size_t total = each_variable(call, [&](size_t input, size_t, size_t, i64 bytes) {
    is_whole = is_whole && (call.inputs[input].data || !bytes);
  });
  if (device.variables_owner != &call.entry) {
    if (!is_whole)
      return record_failure(context, IRKIT_BAD_ARGUMENT, "the first step needs all state", NULL);
    device.variables_owner = NULL;
    for (char *&memory : device.variables) {
      if (memory && !succeeds(context, cudaFree(memory))) return false;
      memory = NULL;
      if (!succeeds(context, cudaMalloc((void **)&memory, total))) return false;
    }
    device.variables_owner = &call.entry;
  }
  each_variable(call, [&](size_t input, size_t, size_t offset, i64 bytes) {
    if (const void *value = call.inputs[input].data)
      copy(context, device.variables[0] + offset, value, bytes, cudaMemcpyHostToDevice);
  });
  return context->error.status == IRKIT_OK;
}

static irkit_status run_step(const Call &call) {
  irkit_context *context = call.context;
  if (!begin_call(call)) return context->error.status;
  irkit_tensor *staged = set_variables(call) ? upload(call) : NULL;
  if (!staged) return wait_for_device(context);
  char *const present = state(context).variables[0], *const next = state(context).variables[1];
  each_variable(call, [&](size_t input, size_t output, size_t offset, i64) {
    staged[input].data = present + offset;
    staged[output].data = next + offset;
  });
  if (enqueue(call, staged) && download(call, staged))
    each_variable(call, [&](size_t, size_t output, size_t offset, i64 bytes) {
      if (call.parameter(output).passing == RETURNED)
        copy(context, next + offset, staged[output].data, bytes, cudaMemcpyDeviceToDevice);
    });
  if (wait_for_device(context) == IRKIT_OK) {
    state(context).variables[0] = next;
    state(context).variables[1] = present;
  }
  return context->error.status;
}

static irkit_status read_variables(const Call &call, void *const *values) {
  irkit_context *context = call.context;
  context->error = {IRKIT_OK, NULL, NULL};
  if (!context->device || state(context).variables_owner != &call.entry)
    record_failure(context, IRKIT_BAD_ARGUMENT, "the context has made no step", NULL);
  else
    each_variable(call, [&](size_t, size_t, size_t offset, i64 bytes) {
      copy(context, *values++, state(context).variables[0] + offset, bytes, cudaMemcpyDeviceToHost);
    });
  return wait_for_device(context);
}

} // namespace
