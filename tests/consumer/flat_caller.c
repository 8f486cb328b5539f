/* Calls IREE's flat iree_uk_mmt4d, in a program whose main calls the struct ABI's. */
#include <stdio.h>
#include <ukrt/iree_adapter.h>

__attribute__((constructor)) static void call_flat(void) {
  const float two = 2, three = 3;
  float product = 0;
  iree_uk_mmt4d(&two, 0, 0, &three, 0, 0, &product, 0, 0, 1, 1, 1, 1, 1, 1, 1, NULL);
  printf("flat %g\n", product);
}
