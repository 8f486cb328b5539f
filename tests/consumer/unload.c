/* A plugin host: it loads libukrt, runs a threaded matmul, unloads it, and must live on. */
#include <dlfcn.h>
#include <ukrt/matmul.h>
#include <unistd.h>

enum { kSize = 256 };
static float in[kSize * kSize], out[kSize * kSize];

int main(int argc, char** argv) {
  void* const library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (library == NULL) return 1;
  int (*const matmul)(const ukrt_matmul_params_t*) = dlsym(library, "ukrt_matmul");
  const ukrt_matmul_params_t params = {.a = {in, kSize, 1},
                                       .b = {in, kSize, 1},
                                       .out = {out, kSize, 1},
                                       .m = kSize,
                                       .n = kSize,
                                       .k = kSize,
                                       .flags = IREE_UK_FLAG_MMT4D_TYPE_F32F32F32,
                                       .threads = 2};
  return matmul(&params) != 0 || dlclose(library) != 0 || usleep(100000) != 0;
}
