// Fibers: stacks between which one thread of the host switches.
#pragma once

#include "language.h"

#if !defined(__ELF__) || !defined(__LP64__) || !(defined(__x86_64__) || defined(__aarch64__)) || \
    defined(__SANITIZE_ADDRESS__)
#define IRKIT_PORTABLE_FIBERS
#endif

#ifdef IRKIT_PORTABLE_FIBERS
#pragma GCC visibility push(default)
#include <ucontext.h>
#pragma GCC visibility pop
#endif

namespace emulator {

// All that CUDA allows a thread, and room for the emulator's own calls. The odd end keeps the
// tops of the stacks out of each other's cache sets.
constexpr size_t stack_bytes = max_local_bytes + (32 << 10) + 5 * 64;

#ifdef IRKIT_PORTABLE_FIBERS

using Context = ucontext_t;

inline void prepare_context(Context &context, char *stack, void (*entry)()) {
  getcontext(&context);
  context.uc_stack.ss_sp = stack;
  context.uc_stack.ss_size = stack_bytes;
  makecontext(&context, entry, 0);
}

inline void switch_context(Context &from, Context &to) { swapcontext(&from, &to); }

#else

// swapcontext makes a system call. This only pushes the registers that a callee must keep, swaps
// the stack pointer, and pops the other fiber's.
extern "C" void irkit_switch_stacks(void **from, void *to);

#ifdef __x86_64__
#define IRKIT_SWITCH_STACKS                                                \
  "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"     \
  "mov %rsp, (%rdi); mov %rsi, %rsp\n"                                     \
  "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n"
// The last word stands for the entry's own return address, and so aligns its stack.
constexpr int frame_words = 8, return_address_word = 6;
#else
#define IRKIT_SWITCH_STACKS                                                               \
  "stp x29, x30, [sp, -160]!; stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]\n"           \
  "stp x23, x24, [sp, 48]; stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]\n"              \
  "stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]\n"              \
  "stp d14, d15, [sp, 144]; mov x2, sp; str x2, [x0]; mov sp, x1\n"                       \
  "ldp d14, d15, [sp, 144]; ldp d12, d13, [sp, 128]; ldp d10, d11, [sp, 112]\n"           \
  "ldp d8, d9, [sp, 96]; ldp x27, x28, [sp, 80]; ldp x25, x26, [sp, 64]\n"                \
  "ldp x23, x24, [sp, 48]; ldp x21, x22, [sp, 32]; ldp x19, x20, [sp, 16]\n"              \
  "ldp x29, x30, [sp], 160; ret\n"
constexpr int frame_words = 20, return_address_word = 1;
#endif

asm(".pushsection .text; .p2align 4; .weak irkit_switch_stacks; .hidden irkit_switch_stacks\n"
    "irkit_switch_stacks:\n" IRKIT_SWITCH_STACKS ".popsection");

using Context = void *;

inline void prepare_context(Context &context, char *stack, void (*entry)()) {
  void **frame = (void **)(stack + stack_bytes) - frame_words;
  memset(frame, 0, frame_words * sizeof(void *));
  frame[return_address_word] = (void *)entry;
  context = frame;
}

inline void switch_context(Context &from, Context &to) { irkit_switch_stacks(&from, to); }

#endif

// One stack for each thread of the largest block. Only the pages that are touched take memory.
inline char *stacks;
constexpr size_t all_stacks_bytes = max_threads_per_block * stack_bytes;

inline bool reserve_stacks() {
  if (stacks) return true;
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void *memory = mmap(nullptr, all_stacks_bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory == MAP_FAILED) return false;
#ifdef MADV_NOHUGEPAGE
  madvise(memory, all_stacks_bytes, MADV_NOHUGEPAGE);
#endif
  stacks = (char *)memory;
  return true;
}

}  // namespace emulator
