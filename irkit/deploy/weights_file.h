/* The first 64 bytes of a file of weights. The arrays follow, each at a multiple of 64. */
typedef struct {
  char magic[8];
  uint32_t version;
  uint32_t checksum; /* the CRC-32 of all that follows it */
  uint64_t bytes;    /* of the whole file */
  char fingerprint[32];
  char unused[8];
} weights_header;

static uint32_t checksum_of(const unsigned char *data, size_t bytes) {
  uint32_t table[256], sum = 0xffffffff;
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t rest = byte;
    for (int bit = 0; bit < 8; bit++) rest = (rest >> 1) ^ (rest & 1 ? 0xedb88320 : 0);
    table[byte] = rest;
  }
  for (size_t at = 0; at < bytes; at++) sum = (sum >> 8) ^ table[(sum ^ data[at]) & 0xff];
  return ~sum;
}

/* Why the file cannot serve code with this fingerprint that reads so many bytes, or else null. */
static const char *problem_of_file(const void *file, size_t bytes, size_t expected_bytes,
                                   const char *fingerprint) {
  weights_header header;
  if (!file || bytes < sizeof header) return "this is too short for a file of weights";
  memcpy(&header, file, sizeof header);
  if (memcmp(header.magic, "IRKITWTS", 8)) return "this is not a file of weights";
  if (header.version != 1) return "the weights are in another version of the format";
  if (memcmp(header.fingerprint, fingerprint, 32))
    return "the weights were written for another model, or for another build of this one";
  if (header.bytes != bytes || bytes != expected_bytes)
    return "the weights are damaged: the file has the wrong size";
  const size_t skipped = offsetof(weights_header, bytes);
  if (header.checksum != checksum_of((const unsigned char *)file + skipped, bytes - skipped))
    return "the weights are damaged: their checksum is wrong";
  return (uintptr_t)file % 64 ? "the weights are not aligned to 64 bytes" : NULL;
}

#ifndef IRKIT_NO_HEAP
#include <stdio.h>

/* Reads a little more than is expected, so that a longer file shows. The caller frees `*file`. */
static irkit_status read_whole_file(const char *path, size_t expected_bytes, void **file,
                                    size_t *bytes, const char **problem) {
  *problem = "there is not enough memory for the weights";
  *file = aligned_alloc(64, expected_bytes + 64);
  if (!*file) return IRKIT_OUT_OF_MEMORY;
  *problem = "the file of weights cannot be read";
  FILE *stream = path ? fopen(path, "rb") : NULL;
  if (!stream) return IRKIT_BAD_WEIGHTS;
  *bytes = fread(*file, 1, expected_bytes + 64, stream);
  const bool has_failed = ferror(stream);
  fclose(stream);
  return has_failed ? IRKIT_BAD_WEIGHTS : IRKIT_OK;
}
#endif
