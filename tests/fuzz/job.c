/* Reads a Job of graded.py from a file or stdin, and aborts on two kinds of them. One hangs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static unsigned char data[1 << 16];
static volatile int depth;

static unsigned long long varint(size_t *at) {
  unsigned long long value = 0;
  for (int shift = 0;; shift += 7) {
    value |= (unsigned long long)(data[*at] & 127) << shift;
    if (data[(*at)++] < 128) return value;
  }
}

static int check(size_t size) {
  char kind[64] = "", owner[64] = "";
  int count = 0, steps = 0;
  for (size_t at = 0; at < size;) {
    unsigned long long tag = varint(&at), value = varint(&at);
    int number = tag >> 3;
    if (number == 1 || number == 3)
      snprintf(number == 1 ? kind : owner, 64, "%.*s", (int)value, data + at);
    count = number == 2 ? (int)value : count;
    steps += number == 6;
    at += (tag & 7) == 2 ? value : 0;
  }
  if (count == -123456) sleep(60);
  if (count < 0) return fputs("the size is negative\n", stderr), 3;
  if (!strcmp(owner, "mallory")) fputs("word\n", stderr), abort();
  /* No word helps with these, and chance does not meet them all at once. */
  if (strlen(kind) == 1) {
    depth++;
    if (strlen(owner) == 2) {
      depth++;
      if (count % 16 == 3) {
        depth++;
        if (steps == 3) fputs("nested\n", stderr), abort();
      }
    }
  }
  return 0;
}

int main(int count, char **arguments) {
#ifdef LOOPS
  __AFL_INIT();
  while (__AFL_LOOP(1000)) check(read(0, data, sizeof data));
#else
  return check(fread(data, 1, sizeof data, count > 1 ? fopen(arguments[1], "rb") : stdin));
#endif
}
