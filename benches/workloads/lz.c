/* LZ77 round trip on made-up text: byte loads and stores, short loops.
   A token below 0x80 is a literal; 0x80 + length is followed by a 16-bit distance. */
#include "bench.h"

enum { N = 32768, SLOTS = 4096, MIN_MATCH = 4, MAX_MATCH = 127 };
static uint8_t text[N], packed[N], unpacked[N];

static void make_text(void) {
  static const char *const words[] = {
      "the ",   "cycle ", "of ",     "a ",      "pipeline ", "stalls ", "when ",  "cache ",
      "lines ", "miss, ", "branch ", "vector ", "loads ",    "and ",    "ends. ", "in "};
  for (int i = 0; i < N;) {
    uint32_t pick = rnd();
    for (const char *w = words[pick % 16]; *w && i < N; w++)
      text[i++] = *w;
    if (pick >> 29 == 0 && i < N)
      text[i++] = '0' + pick % 10;
  }
}

KERNEL int compress(uint8_t *out, const uint8_t *in, int n) {
  static uint16_t last_seen[SLOTS];
  int size = 0;
  memset(last_seen, 0, sizeof last_seen);
  for (int i = 0; i < n;) {
    int from = i, len = 0;
    if (i + MIN_MATCH <= n) {
      uint32_t word;
      memcpy(&word, in + i, sizeof word);
      uint16_t *slot = &last_seen[word * 2654435761u >> 20];
      from = *slot;
      *slot = i;
    }
    while (from < i && len < MAX_MATCH && i + len < n && in[from + len] == in[i + len])
      len++;
    if (len < MIN_MATCH) {
      out[size++] = in[i++];
      continue;
    }
    out[size++] = 0x80 + len;
    out[size++] = (i - from) & 0xff;
    out[size++] = (i - from) >> 8;
    i += len;
  }
  return size;
}

KERNEL int expand(uint8_t *out, const uint8_t *in, int n) {
  int size = 0;
  for (const uint8_t *end = in + n; in < end;) {
    int token = *in++;
    if (token < 0x80) {
      out[size++] = token;
      continue;
    }
    int distance = in[0] | in[1] << 8;
    in += 2;
    for (int len = token - 0x80; len > 0; len--, size++)
      out[size] = out[size - distance];
  }
  return size;
}

int main(int argc, char **argv) {
  uint32_t sum = 0;
  for (int r = repeats(argc, argv, 150); r > 0; r--) {
    make_text();
    int size = compress(packed, text, N);
    CHECK(expand(unpacked, packed, size) == N);
    CHECK(memcmp(text, unpacked, N) == 0);
    for (int i = 0; i < size; i++)
      sum = mix(sum, packed[i]);
  }
  return report("lz", sum);
}
