/* Chained hash table, about 200 KiB: pointer chasing that overflows an L1 cache. */
#include "bench.h"

enum { BUCKETS = 4096, N = 16000 };

struct node {
  struct node *next;
  uint32_t key, value;
};
static struct node *buckets[BUCKETS], pool[N];

/* The link that points at the key's node, or the null link that ends its chain. */
KERNEL struct node **find(uint32_t key) {
  struct node **link = &buckets[key * 2654435761u >> 20];
  while (*link && (*link)->key != key)
    link = &(*link)->next;
  return link;
}

int main(int argc, char **argv) {
  uint32_t sum = 0;
  for (int r = repeats(argc, argv, 100); r > 0; r--) {
    for (int i = 0; i < N; i++) { /* insert; rnd() does not repeat */
      uint32_t key = rnd();
      struct node **link = find(key);
      CHECK(!*link);
      pool[i] = (struct node){NULL, key, key % 1000};
      *link = &pool[i];
    }
    for (int i = 0; i < N; i++) { /* look up; half of the keys are absent */
      uint32_t pick = rnd();
      struct node *hit = *find(pick & 1 ? pool[pick % N].key : pick);
      sum = mix(sum, hit ? hit->value : 0);
    }
    for (int i = N - 1; i >= 0; i--) { /* delete */
      struct node **link = find(pool[i].key);
      CHECK(*link == &pool[i]);
      *link = pool[i].next;
    }
  }
  return report("hash", sum);
}
