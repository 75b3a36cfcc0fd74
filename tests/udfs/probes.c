/* Native functions that probe the interface. VERSION, ODD_TYPE and CRASHES make faulty libraries. */

#include <stdlib.h>
#include <stoker_udf.h>
#include <string.h>

#ifndef VERSION
#define VERSION STOKER_UDF_VERSION
#endif
#ifndef ODD_TYPE
#define ODD_TYPE "bigint"
#endif

#define RECORD                                                                                               \
  "struct<a: boolean, b: tinyint, c: float, d: decimal(9, 2), e: decimal(30, 4), f: date, g: timestamp, h: " \
  "binary, i: array<array<string>>, j: map<string, int>, k: interval day to second>"

static const char* echo(const struct ArrowArray* arguments, struct ArrowArray* result) {
  *result = *arguments->children[arguments->n_children - 1];
  return NULL;
}

static const char* only_even(const struct ArrowArray* arguments, struct ArrowArray* result) {
  const int64_t* numbers = arguments->children[0]->buffers[1];
#ifdef CRASHES
  numbers = NULL;
#endif
  for (int64_t row = 0; row < arguments->length; ++row) {
    if (numbers[row] % 2 != 0) return "a number is odd";
  }
  return echo(arguments, result);
}

static const char* too_short(const struct ArrowArray* arguments, struct ArrowArray* result) {
  echo(arguments, result);
  result->length -= 1;
  return NULL;
}

/* kept_bytes(text) keeps all the bytes that it is given, and counts them at the end. */
struct Bytes {
  uint8_t* data;
  int64_t size;
};

static void* create(void) { return calloc(1, sizeof(struct Bytes)); }

static void destroy(void* state) {
  free(((struct Bytes*)state)->data);
  free(state);
}

static const char* append(void* state, const uint8_t* bytes, int64_t size) {
  struct Bytes* kept = state;
  uint8_t* grown = realloc(kept->data, kept->size + size + 1);
  if (grown == NULL) return "out of memory";
  memcpy(grown + kept->size, bytes, size);
  *kept = (struct Bytes){grown, kept->size + size};
  return NULL;
}

static const char* add(void* const* states, const struct ArrowArray* arguments) {
  const int32_t* offsets = arguments->children[0]->buffers[1];
  const uint8_t* bytes = arguments->children[0]->buffers[2];
  const char* error = NULL;
  for (int64_t row = 0; row < arguments->length && error == NULL; ++row) {
    error = append(states[row], bytes + offsets[row], offsets[row + 1] - offsets[row]);
  }
  return error;
}

static int64_t size_of(const void* state) { return ((const struct Bytes*)state)->size; }

static void save(const void* state, uint8_t* bytes) {
  if (size_of(state) > 0) memcpy(bytes, ((const struct Bytes*)state)->data, size_of(state));
}

static void release(struct ArrowArray* array) {
  free((void*)array->buffers);
  array->release = NULL;
}

static const char* finish(void* const* states, int64_t count, struct ArrowArray* result) {
  const void** buffers = (const void**)calloc(count + 2, 8);
  if (buffers == NULL) return "out of memory";
  int64_t* sizes = (int64_t*)(buffers + 2);
  for (int64_t row = 0; row < count; ++row) sizes[row] = size_of(states[row]);
  buffers[1] = sizes;
  *result = (struct ArrowArray){.length = count, .n_buffers = 2, .buffers = buffers, .release = release};
  return NULL;
}

const struct StokerLibrary* stoker_udf_library(void) {
  static const struct StokerAggregate kept = {create, destroy, add, size_of, save, append, finish};
  static const struct StokerFunction functions[] = {
      {"echo", "decimal(4, 1), " RECORD, RECORD, .evaluate = echo},
      {"only_even", ODD_TYPE, "bigint", .evaluate = only_even},
      {"too_short", "bigint", "bigint", .evaluate = too_short},
      {"mistyped", "bigint", "string", .evaluate = echo},
      {"kept_bytes", "string", "bigint", .aggregate = &kept},
  };
  static const struct StokerLibrary library = {VERSION, 5, functions};
  return &library;
}
