// Checks what CUDA defines, on the emulator and on a GPU alike:
//
//     nvcc -arch=native semantics.cu -o semantics && ./semantics
#ifndef IRKIT_EMULATOR
#include "on_gpu.h"
#endif

using u16 = unsigned short;
using u64 = unsigned long long;
constexpr unsigned all_lanes = ~0u;

static int failures;

// A kernel counts its checks and its failures. Only failures are printed.
#define CHECK(condition) (void)((condition) || (failures++, printf(FAILED(condition))))
#define DEVICE_CHECK(condition) \
  (atomicAdd(counts, 1),        \
   (void)((condition) || (atomicAdd(counts + 1, 1), printf(FAILED(condition)))))
#define FAILED(condition) "line %d: %s\n", __LINE__, #condition

template <class T> static T *zeros(int count) {
  T *array;
  cudaMalloc(&array, count * sizeof(T));
  cudaMemset(array, 0, count * sizeof(T));
  return array;
}

template <class T> static T download(const T *pointer) {
  T value = {};
  CHECK(cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDeviceToHost) == cudaSuccess);
  return value;
}

template <class... Arguments>
static cudaError_t run(void (*kernel)(int *, Arguments...), dim3 grid, dim3 block,
                       size_t shared_bytes = 0, Arguments... arguments) {
  int *counts = zeros<int>(2);
  cudaLaunchConfig_t config = {grid, block, shared_bytes, nullptr, nullptr, 0};
  cudaError_t status = cudaLaunchKernelEx(&config, kernel, counts, arguments...);
  CHECK(cudaGetLastError() == status && cudaGetLastError() == cudaSuccess);
  if (cudaError_t fault = cudaDeviceSynchronize()) puts(cudaGetErrorString(fault));
  CHECK((download(counts) > 0) == (status == cudaSuccess));
  failures += download(counts + 1);
  cudaFree(counts);
  return status;
}

__global__ void shuffles(int *counts) {
  // Warps are runs of 32 in the order x, y, z. The block is 8 x 2 x 4.
  int number = threadIdx.x + 8 * threadIdx.y + 16 * threadIdx.z, lane = number % 32;
  DEVICE_CHECK(__shfl_sync(all_lanes, number, 5) == number - lane + 5);
  DEVICE_CHECK(__shfl_sync(all_lanes, lane, 11, 8) == lane / 8 * 8 + 3);
  DEVICE_CHECK(__shfl_sync(all_lanes, lane, lane - 1) == (lane + 31) % 32);
  DEVICE_CHECK(__shfl_up_sync(all_lanes, lane, 3, 16) == (lane % 16 < 3 ? lane : lane - 3));
  DEVICE_CHECK(__shfl_down_sync(all_lanes, lane, 3, 16) == (lane % 16 > 12 ? lane : lane + 3));
  DEVICE_CHECK(__shfl_xor_sync(all_lanes, lane + 0.1, 21) == (lane ^ 21) + 0.1);
  // A segment may read from an earlier one, but not from a later one.
  DEVICE_CHECK(__shfl_xor_sync(all_lanes, lane, 8, 8) == (lane & ~8));
  if (lane % 2) DEVICE_CHECK(__shfl_xor_sync(0xaaaaaaaa, lane, 2) == (lane ^ 2));
  else DEVICE_CHECK(__ballot_sync(0x55555555, lane < 8) == 0x55);
  DEVICE_CHECK(__any_sync(all_lanes, lane == 9) && !__all_sync(all_lanes, lane != 9));
  if (lane >= 16) return;  // a mask may name lanes that have ended
  DEVICE_CHECK(__shfl_xor_sync(all_lanes, lane, 1) == (lane ^ 1));
}

__global__ void barriers(int *counts) {
  IRKIT_SHARED(int, ring, 80);
  IRKIT_DYNAMIC_SHARED(bytes);
  int thread = threadIdx.x, value = thread + blockIdx.y;
  for (int step = 0; step < 3; step++) {
    irkit_store(ring + thread, value);
    irkit_store(bytes + thread, thread + step);
    __syncthreads();
    value = irkit_load(ring + (thread + 33) % 80);
    DEVICE_CHECK(irkit_load(bytes + 79 - thread) == 79 - thread + step);
    __syncthreads();
  }
  DEVICE_CHECK(value == (thread + 99) % 80 + int(blockIdx.y));
  irkit_store(ring + thread, -thread);
  __syncwarp();
  DEVICE_CHECK(irkit_load(ring + (thread ^ 1)) == -(thread ^ 1));
  DEVICE_CHECK(__syncthreads_count(thread % 8 == 0) == 10);
  DEVICE_CHECK(__syncthreads_or(thread == 70) && !__syncthreads_and(thread != 70));
}

struct Totals {
  float sum, tiny;
  int minimum;
  unsigned maximum, wrapped, bits;
  u64 wide;
  u16 halves[2];
};

__global__ void atomics(int *counts, Totals *totals) {
  int number = blockIdx.x * blockDim.x + threadIdx.x;
  DEVICE_CHECK(atomicAdd(&totals->sum, 0.5f) < 50);
  atomicAdd(&totals->tiny, 1e-40f);
  atomicMin(&totals->minimum, 50 - number);
  atomicMax(&totals->maximum, unsigned(50 - number));
  atomicInc(&totals->wrapped, 6u);
  atomicOr(&totals->bits, 1u << number % 12);
  atomicAdd(&totals->wide, u64(1) << 33);
  u16 *half = totals->halves + number % 2;
  for (u16 guess = 0, seen; (seen = atomicCAS(half, guess, u16(guess + 3))) != guess;) guess = seen;
}

static void check_atomics() {
  Totals *on_device = zeros<Totals>(1);
  run(atomics, 2, 50, 0, on_device);
  Totals totals = download(on_device);
  CHECK(totals.sum == 50 && totals.minimum == -49 && totals.maximum == ~0u);
  CHECK(totals.tiny == 0);
  CHECK(totals.wrapped == 100 % 7 && totals.bits == 0xfff && totals.wide == u64(100) << 33);
  CHECK(totals.halves[0] == 150 && totals.halves[1] == 150);
}

__device__ u16 f16(float x) { return __half_as_ushort(__float2half_rn(x)); }
__device__ u16 bf16(float x) { return __bfloat16_as_ushort(__float2bfloat16_rn(x)); }

// `one` keeps the compiler from folding the checks.
__global__ void intrinsics(int *counts, float one) {
  float near_one = one + 0x1p-12f;
  DEVICE_CHECK(__fadd_rn(__fmul_rn(near_one, near_one), -1) == 0x1p-11f);
  DEVICE_CHECK(__fmaf_rn(near_one, near_one, -1) == 0x1p-11f + 0x1p-24f);
  DEVICE_CHECK(__umulhi(~0u, 6 * int(one)) == 5 && __mulhi(-1, int(one)) == -1);
  DEVICE_CHECK(__clz(int(one) - 1) == 32 && __ffs(8 * int(one)) == 4);
  DEVICE_CHECK(__brev(int(one)) == 1u << 31);
  DEVICE_CHECK(__byte_perm(0x33221100, 0x77665544, 0x0752 * int(one)) == 0x00775522);
  DEVICE_CHECK(min(one, NAN) == 1 && max(NAN, one) == 1);
  DEVICE_CHECK(f16(2049 * one) == f16(2048) && f16(2051 * one) == f16(2052));
  DEVICE_CHECK(f16(65519 * one) == 0x7bff && f16(-65520 * one) == 0xfc00);
  DEVICE_CHECK(f16(0x1p-25f * one) == 0 && f16(0x3p-25f * one) == 2 && f16(NAN * one) == 0x7fff);
  DEVICE_CHECK(bf16(257 * one) == 0x4380 && bf16(259 * one) == 0x4382);
  int changed = 0;
  for (int bits = threadIdx.x; bits < 1 << 16; bits += blockDim.x) {
    float half = __half2float(__ushort_as_half(bits));
    float brain = __bfloat162float(__ushort_as_bfloat16(bits));
    changed += (half == half && f16(half) != bits) + (brain == brain && bf16(brain) != bits);
  }
  DEVICE_CHECK(changed == 0);
}

template <int Tiles, bool Transposed> __device__ void check_ldmatrix(int *counts, const u16 *rows) {
  unsigned lane = threadIdx.x, registers[Tiles];
  irkit_ldmatrix<Tiles, Transposed>(registers, rows + lane * 8);
  for (unsigned tile = 0; tile < Tiles; tile++) {
    unsigned first = 64 * tile + (Transposed ? lane % 4 * 16 + lane / 4 : 2 * lane);
    DEVICE_CHECK(registers[tile] == (first | (first + (Transposed ? 8 : 1)) << 16));
  }
}

__global__ void matrix_loads(int *counts) {
  IRKIT_SHARED(u16, rows, 256);
  for (int i = threadIdx.x; i < 256; i += 32) irkit_store(rows + i, i);
  __syncwarp();
  check_ldmatrix<1, false>(counts, rows);
  check_ldmatrix<2, true>(counts, rows);
  check_ldmatrix<4, false>(counts, rows);
  check_ldmatrix<4, true>(counts, rows);
}

// Small integers, so that every sum is exact.
__device__ int a_at(int row, int k) { return (row * 37 + k * k * 11) % 23 - 11; }
__device__ int b_at(int k, int column) { return (k * 29 + column * column * 7) % 19 - 9; }

// The rows and columns are worked out as in the PTX manual's tables of fragments.
__global__ void products(int *counts, bool is_brain) {
  int group = threadIdx.x % 32 / 4, in_group = threadIdx.x % 4;
  auto bits = [=](float x) -> unsigned { return is_brain ? bf16(x) : f16(x); };
  unsigned a[4] = {}, b[2] = {};
  for (int i = 0; i < 8; i++) {
    int row = i < 2 || (i >= 4 && i < 6) ? group : group + 8;
    a[i / 2] |= bits(a_at(row, in_group * 2 + (i & 1) + (i < 4 ? 0 : 8))) << i % 2 * 16;
  }
  for (int i = 0; i < 4; i++)
    b[i / 2] |= bits(b_at(in_group * 2 + (i & 1) + (i < 2 ? 0 : 8), group)) << i % 2 * 16;
  float sums[4] = {0, 1000, 2000, 3000};
  if (is_brain) irkit_mma_m16n8k16_bf16(sums, a, b, sums);
  else irkit_mma_m16n8k16_f16(sums, a, b, sums);
  for (int i = 0; i < 4; i++) {
    int expected = 1000 * i;
    for (int k = 0; k < 16; k++)
      expected += a_at(i < 2 ? group : group + 8, k) * b_at(k, in_group * 2 + (i & 1));
    DEVICE_CHECK(sums[i] == expected);
  }
}

__global__ void async_copies(int *counts, int *numbers) {
  IRKIT_SHARED(int, first, 4 * 64);
  IRKIT_SHARED(int, second, 64);
  int thread = threadIdx.x, other = 63 - thread;
  for (int i = 0; i < 4; i++) irkit_store(numbers + 4 * thread + i, 4 * thread + i + 1);
  __syncthreads();
  irkit_copy_async<16>(first + 4 * thread, numbers + 4 * thread, thread % 5 * 4);
  irkit_commit_async();
  irkit_copy_async<4>(second + thread, numbers + thread, 4);
  irkit_commit_async();
  irkit_wait_async<1>();
  __syncthreads();
  for (int i = 0; i < 4; i++)
    DEVICE_CHECK(irkit_load(first + 4 * other + i) == (i < other % 5 ? 4 * other + i + 1 : 0));
  irkit_commit_async();  // an empty group counts
  irkit_wait_async<1>();
  DEVICE_CHECK(irkit_load(second + thread) == thread + 1);
}

__global__ void unbounded(int *counts) { DEVICE_CHECK(threadIdx.x < blockDim.x); }
__global__ void __launch_bounds__(128) bounded(int *counts) { DEVICE_CHECK(threadIdx.x < 128); }

// The status of a refusal differs between versions of CUDA.
static void check_launch_limits() {
  CHECK(run(unbounded, 1, 1024) == cudaSuccess && run(unbounded, 1, 1025) != cudaSuccess);
  CHECK(run(unbounded, 1, dim3(32, 33)) != cudaSuccess);
  CHECK(run(unbounded, 1, dim3(1, 1, 64)) == cudaSuccess);
  CHECK(run(unbounded, 1, dim3(1, 1, 65)) != cudaSuccess);
  CHECK(run(unbounded, 0, 1) != cudaSuccess && run(unbounded, 1, 0) != cudaSuccess);
  CHECK(run(unbounded, dim3(1, 65535), 1) == cudaSuccess);
  CHECK(run(unbounded, dim3(1, 65536), 1) != cudaSuccess);
  CHECK(run(unbounded, dim3(1, 1, 65536), 1) != cudaSuccess);
  CHECK(run(unbounded, 1u << 31, 1) != cudaSuccess);
  CHECK(run(bounded, 1, 128) == cudaSuccess && run(bounded, 1, dim3(32, 5)) != cudaSuccess);
  CHECK(run(unbounded, 1, 1, 48 << 10) == cudaSuccess);
  CHECK(run(unbounded, 1, 1, (48 << 10) + 1) != cudaSuccess);
  auto opt_in = cudaFuncAttributeMaxDynamicSharedMemorySize;
  CHECK(cudaFuncSetAttribute(unbounded, opt_in, 64 << 10) == cudaSuccess);
  CHECK(run(unbounded, 1, 1, 64 << 10) == cudaSuccess);
  CHECK(run(unbounded, 1, 1, (64 << 10) + 1) != cudaSuccess);
  CHECK(run(bounded, 1, 1, 64 << 10) != cudaSuccess);
  CHECK(cudaFuncSetAttribute(unbounded, opt_in, 1 << 20) == cudaErrorInvalidValue);
  cudaGetLastError();
}

static void check_memory_calls() {
  char *device = zeros<char>(12), text[13] = {};
  CHECK((size_t)device % 256 == 0);
  cudaMemset(device, '.', 12);
  cudaMemcpy2D(device + 1, 4, "abcdef", 2, 2, 3, cudaMemcpyHostToDevice);
  cudaMemcpy(text, device, 12, cudaMemcpyDefault);
  CHECK(!strcmp(text, ".ab..cd..ef."));
  CHECK(cudaFree(device + 1) == cudaErrorInvalidValue && cudaFree(nullptr) == cudaSuccess);
  CHECK(cudaFree(device) == cudaSuccess);
  CHECK(cudaMalloc(&device, size_t(1) << 50) == cudaErrorMemoryAllocation);
  CHECK(cudaPeekAtLastError() == cudaErrorMemoryAllocation);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  cudaGetLastError();
}

int main() {
  run(shuffles, 1, dim3(8, 2, 4));
  run(barriers, dim3(2, 3), 80, 80);
  check_atomics();
  run(intrinsics, 1, 32, 0, 1.0f);
  run(matrix_loads, 1, 32);
  run(products, 1, 64, 0, false);
  run(products, 1, 64, 0, true);
  run(async_copies, 1, 64, 0, zeros<int>(256));
  check_launch_limits();
  check_memory_calls();
  printf("%d failures\n", failures);
  return failures != 0;
}
