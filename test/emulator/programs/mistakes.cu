// Small kernels, most of them wrong. `run_NAME` runs one on two blocks of 64 threads, and gives it
// 4,096 floats that nothing has written.

#define KERNEL(name)                                  \
  __global__ void name(float *data);                  \
  extern "C" const char *run_##name(float *result) {  \
    float *data = allocate();                         \
    cudaLaunchKernelEx(&config, name, data);          \
    return finish(data, result);                      \
  }                                                   \
  __global__ void name([[maybe_unused]] float *data)

#define thread int(threadIdx.x)

constexpr int count = 4096;
static const cudaLaunchConfig_t config = {2, 64, 256, nullptr, nullptr, 0};
static float on_host[count], *freed;

static float *allocate() {
  float *data = nullptr;
  cudaMalloc(&freed, 4);
  cudaFree(freed);
  cudaMalloc(&data, count * sizeof(float));
  return data;
}

static const char *finish(float *data, float *result) {
  cudaError_t status = cudaMemcpy(result, data, count * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(data);
  return status ? cudaGetErrorString(status) : nullptr;
}

// Memory

KERNEL(past_the_end) { irkit_load(data + count - 64 + thread + blockIdx.x); }
KERNEL(before_the_start) { irkit_store(data - 1, 0); }
KERNEL(far_away) { atomicAdd(data + (1u << 31), 1); }
KERNEL(misaligned) { irkit_load((float4 *)(data + 2)); }
KERNEL(host_memory) { irkit_load(on_host); }
KERNEL(after_free) { irkit_load(freed); }

KERNEL(into_the_next_buffer) {
  float *first = data, *second = data + 32;
  IRKIT_BUFFER(first, 128);
  IRKIT_BUFFER(second, 128);
  irkit_store(first + thread, 0);
}

KERNEL(buffer_too_large) { IRKIT_BUFFER(data, count * 5); }

KERNEL(past_a_shared_array) {
  IRKIT_SHARED(float, tile, 63);
  irkit_store(tile + thread, 0);
}

KERNEL(past_dynamic_shared_memory) {
  IRKIT_DYNAMIC_SHARED(bytes);
  irkit_store((double *)bytes + thread, 0);
}

KERNEL(too_much_shared_memory) {
  IRKIT_SHARED(float, tile, 12 << 10);
  irkit_load(tile);
}

KERNEL(fresh_shared_memory) {
  IRKIT_SHARED(float, tile, 64);
  irkit_store(data + 64 * blockIdx.x + thread, irkit_load(tile + thread));
  irkit_store(tile + thread, 1);
}

KERNEL(allowed_accesses) {
  float own[2] = {1, 2};
  char *bytes = (char *)data + 1;
  IRKIT_BUFFER(bytes, 1);
  atomicOr((unsigned *)(bytes - 1), 0);
  irkit_store(data + 1, irkit_load(own + 1));
}

// Divergence

KERNEL(barrier_for_some) { if (thread < 40) __syncthreads(); }

KERNEL(two_barriers) {
  if (thread < 32) __syncthreads();
  else __syncthreads();
}

KERNEL(shuffle_for_some) {
  if (thread < 16) __shfl_xor_sync(~0u, thread, 1);
  __syncthreads();
}

KERNEL(shuffle_from_ended_lane) { if (thread < 16) __shfl_xor_sync(~0u, thread, 16); }
KERNEL(lane_outside_mask) { __shfl_sync(0xffff, thread, 0); }
KERNEL(unequal_masks) { __syncwarp(thread % 32 ? ~0u : 3); }

KERNEL(product_for_some) {
  float sums[4] = {};
  if (thread != 7) irkit_mma_m16n8k16_f16(sums, {}, {}, sums);
}

// Races

KERNEL(read_after_write) {
  IRKIT_SHARED(float, tile, 64);
  irkit_store(tile + thread, 1);
  if (thread == 40) irkit_load(tile);
}

KERNEL(write_after_read) {
  IRKIT_SHARED(float, tile, 1);
  irkit_load(tile);
  if (thread == 63) irkit_store(tile, 1);
}

KERNEL(unequal_writes) {
  IRKIT_SHARED(float, tile, 1);
  irkit_store(tile, thread);
}

KERNEL(syncwarp_between_warps) {
  IRKIT_SHARED(float, tile, 64);
  irkit_store(tile + thread, 1);
  __syncwarp();
  irkit_load(tile + (thread ^ 32));
}

KERNEL(part_of_a_wide_write) {
  IRKIT_SHARED(float4, tile, 64);
  irkit_store(tile + thread, {});
  if (thread == 5) irkit_load((short *)tile + 7);
}

KERNEL(atomic_and_read) {
  IRKIT_SHARED(int, total, 1);
  if (thread) atomicAdd(total, 1);
  else irkit_load(total);
}

KERNEL(copy_not_waited_for) {
  IRKIT_SHARED(float, tile, 64);
  irkit_copy_async<4>(tile + thread, data, 4);
  irkit_commit_async();
  irkit_wait_async<1>();
  __syncthreads();
  irkit_load(tile + thread);
}

KERNEL(copy_without_barrier) {
  IRKIT_SHARED(float, tile, 64);
  irkit_copy_async<4>(tile + thread, data, 4);
  irkit_commit_async();
  __syncthreads();
  irkit_wait_async<0>();
  if (thread == 63) irkit_load(tile);
}

KERNEL(harmless_sharing) {
  IRKIT_SHARED(short, halves, 64);
  IRKIT_SHARED(int, words, 2);
  irkit_store(halves + thread, thread);
  irkit_store(words, 7);
  atomicAdd(words + 1, 1);
}

KERNEL(last_writer) { irkit_store(data, 64 * blockIdx.x + thread); }

// Costs

KERNEL(global_patterns) {
  irkit_load(data + thread);
  irkit_load(data + thread + 1);
  irkit_load(data + 8 * thread);
  irkit_load(data);
  for (int i = 0; i < 3; i++) irkit_store((float4 *)data + 64 * i + thread, {});
}

KERNEL(shared_patterns) {
  IRKIT_SHARED(float, tile, 33 * 64);
  irkit_load(tile + 32 * thread);
  irkit_load(tile + 33 * thread);
  irkit_load(tile + thread / 2);
  irkit_load((float4 *)tile + thread);
  irkit_load((float4 *)tile + 2 * thread);
}

// The host

extern "C" const char *wrong_copy(int which) {
  float *data = allocate();
  cudaError_t status = which == 0   ? cudaMemcpy(on_host, data, 4, cudaMemcpyHostToDevice)
                       : which == 1 ? cudaMemcpy(on_host, data + 1, 4 * count, cudaMemcpyDefault)
                       : which == 2 ? cudaMemcpy(data, data + 1, 8, cudaMemcpyDeviceToDevice)
                                    : cudaMemset(on_host, 0, 4);
  cudaFree(data);
  return cudaGetErrorString(status);
}
