/* A kernel for `sim call`, which needs no `main`. */
int dot(const signed char *a, const signed char *b, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++)
    sum += a[i] * b[i];
  return sum;
}
