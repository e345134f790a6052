/* A vector is one thread's array. Loops over it are unrolled, so it stays in registers. */
template <typename T, int Count> struct Lanes {
  T lanes[Count];
  __host__ __device__ __forceinline__ T &operator[](i64 lane) { return lanes[lane]; }
  __host__ __device__ __forceinline__ T operator[](i64 lane) const { return lanes[lane]; }
};

#define EACH_LANE(count) UNROLLED for (i64 lane = 0; lane < count; lane++)

/* What one instruction moves. */
template <int Bytes> struct alignas(Bytes) Packet { u32 words[Bytes / 4]; };
template <> struct alignas(2) Packet<2> { u16 half; };

template <typename Vector, int Bytes>
ON_DEVICE Vector load_packets(const void *p, int line = __builtin_LINE()) {
  Packet<Bytes> packets[sizeof(Vector) / Bytes];
  UNROLLED for (size_t k = 0; k < sizeof(Vector) / Bytes; k++)
    packets[k] = irkit_load((const Packet<Bytes> *)p + k, line);
  return bits_as<Vector>(packets);
}

template <typename Vector, int Bytes>
ON_DEVICE void store_packets(void *p, Vector vector, int line = __builtin_LINE()) {
  constexpr int count = sizeof(Vector) / Bytes;
  const auto packets = bits_as<Lanes<Packet<Bytes>, count>>(vector);
  UNROLLED for (int k = 0; k < count; k++) irkit_store((Packet<Bytes> *)p + k, packets[k], line);
}
