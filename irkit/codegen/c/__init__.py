"""The C emitter: C11 with the vector types of GCC and Clang."""
