// PTX's mma.m16n8k16 and ldmatrix. Both work on 8 x 8 tiles of 16-bit numbers, of which a lane
// holds one register: columns 2 * (lane % 4) and the next, in row lane / 4.
#pragma once

#include "accesses.h"
#include "halves.h"
#include "warps.h"

namespace emulator {

inline void require_whole_warp(Thread *warp, unsigned present) {
  const Meeting &first = *warp[__builtin_ctz(present)].meeting;
  current = &warp[__builtin_ctz(present)];
  for (unsigned lane = 0; lane < warpSize; lane++)
    if (!has_lane(present, lane) || warp[lane].meeting->line != first.line)
      fault(cudaErrorLaunchFailure, first.line, "divergent %s: lane %u takes no part in it",
            first.name, lane);
}

struct Product : WarpMeeting {
  float (*widen)(unsigned short bits);
  const unsigned *a, *b;
  float sums[4];
};

// A is four tiles, column by column; B is two transposed tiles; the sums are two tiles.
inline void complete_product(Thread *warp, unsigned present) {
  require_whole_warp(warp, present);
  float a[16][16], b[8][16];
  for (unsigned lane = 0; lane < warpSize; lane++) {
    Product &product = meeting_of<Product>(warp[lane]);
    for (unsigned half = 0; half < 2; half++) {
      unsigned row = lane / 4, column = lane % 4 * 2 + half;
      for (unsigned tile = 0; tile < 4; tile++)
        a[row + tile % 2 * 8][column + tile / 2 * 8] = product.widen(product.a[tile] >> 16 * half);
      for (unsigned tile = 0; tile < 2; tile++)
        b[row][column + tile * 8] = product.widen(product.b[tile] >> 16 * half);
    }
  }
  // PTX leaves the order and the rounding of the sum open. Here it is rounded once.
  for (unsigned lane = 0; lane < warpSize; lane++) {
    for (unsigned i = 0; i < 4; i++) {
      float &result = meeting_of<Product>(warp[lane]).sums[i];
      const float *row = a[lane / 4 + i / 2 * 8], *column = b[lane % 4 * 2 + i % 2];
      double sum = result;
      for (unsigned k = 0; k < 16; k++) sum += double(row[k]) * column[k];
      result = float(sum);
    }
  }
}

__attribute__((noinline))
inline void multiply_tiles(float *d, const unsigned *a, const unsigned *b, const float *c,
                           float (*widen)(unsigned short), int line) {
  Product product = {{{"mma", line, ~0u}, complete_product}, widen, a, b, {c[0], c[1], c[2], c[3]}};
  wait_for_warp(product);
  memcpy(d, product.sums, sizeof product.sums);
}

struct MatrixLoad : WarpMeeting {
  unsigned *registers, tiles;
  bool is_transposed;
  unsigned short row[8];
};

inline void complete_matrix_load(Thread *warp, unsigned present) {
  require_whole_warp(warp, present);
  for (unsigned lane = 0; lane < warpSize; lane++) {
    MatrixLoad &load = meeting_of<MatrixLoad>(warp[lane]);
    for (unsigned tile = 0; tile < load.tiles; tile++) {
      auto element = [&](unsigned row, unsigned column) -> unsigned {
        Thread *rows = warp + 8 * tile;
        if (load.is_transposed) return meeting_of<MatrixLoad>(rows[column]).row[row];
        return meeting_of<MatrixLoad>(rows[row]).row[column];
      };
      unsigned row = lane / 4, column = lane % 4 * 2;
      load.registers[tile] = element(row, column) | element(row, column + 1) << 16;
    }
  }
}

__attribute__((noinline))
inline void load_tiles(unsigned *registers, unsigned tiles, bool is_transposed, const void *row,
                       int line) {
  MatrixLoad load = {
      {{"ldmatrix", line, ~0u}, complete_matrix_load}, registers, tiles, is_transposed, {}};
  if (current->number % warpSize < 8 * tiles) {
    if (!is_shared(row)) fault(cudaErrorIllegalAddress, line, "ldmatrix reads only shared memory");
    memcpy(load.row, locate(row, 16, 16, reads, nullptr, line), 16);
  }
  wait_for_warp(load);
}

inline float widen_f16(unsigned short bits) { return __half2float({bits}); }
inline float widen_bf16(unsigned short bits) { return __bfloat162float({bits}); }

}  // namespace emulator

// d = a b + c
inline void irkit_mma_m16n8k16_f16(float (&d)[4], const unsigned (&a)[4], const unsigned (&b)[2],
                                   const float (&c)[4], int line = __builtin_LINE()) {
  emulator::multiply_tiles(d, a, b, c, emulator::widen_f16, line);
}

inline void irkit_mma_m16n8k16_bf16(float (&d)[4], const unsigned (&a)[4], const unsigned (&b)[2],
                                    const float (&c)[4], int line = __builtin_LINE()) {
  emulator::multiply_tiles(d, a, b, c, emulator::widen_bf16, line);
}

// Lane i points to row i % 8 of tile i / 8.
template <int Tiles, bool Transposed>
inline void irkit_ldmatrix(unsigned (&d)[Tiles], const void *row, int line = __builtin_LINE()) {
  static_assert(Tiles == 1 || Tiles == 2 || Tiles == 4);
  emulator::load_tiles(d, Tiles, Transposed, row, line);
}
