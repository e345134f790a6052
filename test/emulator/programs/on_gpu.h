// What the emulator's extensions stand for, when nvcc builds a program for a real GPU.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IRKIT_SHARED(type, name, count) __shared__ __align__(16) type name[count]
#define IRKIT_DYNAMIC_SHARED(name) extern __shared__ __align__(16) unsigned char name[]

template <class T> __device__ T irkit_load(const T *pointer) { return *pointer; }
template <class T, class U> __device__ void irkit_store(T *pointer, U value) { *pointer = value; }

#define DEFINE_MMA(type)                                                                      \
  __device__ void irkit_mma_m16n8k16_##type(float (&d)[4], const unsigned (&a)[4],            \
                                            const unsigned (&b)[2], const float (&c)[4]) {    \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." #type "." #type ".f32 "                      \
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"                 \
        : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3])                                      \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "f"(c[0]),        \
          "f"(c[1]), "f"(c[2]), "f"(c[3]));                                                   \
  }
DEFINE_MMA(f16)
DEFINE_MMA(bf16)

#define LDMATRIX(form, operands, ...)                                          \
  asm volatile("ldmatrix.sync.aligned.m8n8." form ".shared.b16 " operands ";"  \
               : __VA_ARGS__ : "r"((unsigned)__cvta_generic_to_shared(row)) : "memory")
#define EITHER_LDMATRIX(form, ...)                      \
  if (Transposed) LDMATRIX(form ".trans", __VA_ARGS__); \
  else LDMATRIX(form, __VA_ARGS__)

template <int Tiles, bool Transposed>
__device__ void irkit_ldmatrix(unsigned (&d)[Tiles], const void *row) {
  if constexpr (Tiles == 1) {
    EITHER_LDMATRIX("x1", "{%0}, [%1]", "=r"(d[0]));
  } else if constexpr (Tiles == 2) {
    EITHER_LDMATRIX("x2", "{%0, %1}, [%2]", "=r"(d[0]), "=r"(d[1]));
  } else {
    EITHER_LDMATRIX("x4", "{%0, %1, %2, %3}, [%4]", "=r"(d[0]), "=r"(d[1]), "=r"(d[2]), "=r"(d[3]));
  }
}

template <int Bytes>
__device__ void irkit_copy_async(void *shared, const void *global, int source_bytes) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;"
               : : "r"((unsigned)__cvta_generic_to_shared(shared)), "l"(global), "n"(Bytes),
                   "r"(source_bytes) : "memory");
}

__device__ void irkit_commit_async() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int Pending> __device__ void irkit_wait_async() {
  asm volatile("cp.async.wait_group %0;" : : "n"(Pending) : "memory");
}
