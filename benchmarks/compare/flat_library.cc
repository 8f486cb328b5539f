#include <dlfcn.h>

#include "benchmarks/compare/compare.h"

namespace compare {
namespace {

template <class Result = void, class... Arguments>
auto bind(const Library& library, const char* name, Arguments... /*like*/) {
  return library.find<Result(Arguments...)>(name);
}

template <class... Arguments>
Work repeated_call(const Library& library, const char* name, Arguments... arguments) {
  return repeated([=, call = bind(library, name, arguments...)] { call(arguments...); });
}

const uint64_t* cpu_of(const uint64_t* cpu_data) {
  return cpu_data != nullptr ? cpu_data : iree_uk_default_cpu_data();
}

}  // namespace

Library::Library(const std::string& path)
    : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND)) {
  if (handle_ == nullptr) throw std::runtime_error(dlerror());
}

void* Library::address_of(const char* name) const {
  void* const symbol = dlsym(handle_, name);
  if (symbol == nullptr) throw std::runtime_error(dlerror());
  return symbol;
}

Work FlatLibrary::mmt4d(const iree_uk_mmt4d_params_t& p, bool by_tiles) const {
  const uint32_t flags = p.flags | IREE_UK_FLAG_MMT4D_ALLOW_GENERIC_FALLBACK_TILE_FUNCTION |
                         IREE_UK_FLAG_MMT4D_SKIP_INTERMEDIATE_ROUNDINGS;
  const uint64_t* const cpu = cpu_of(p.cpu_data);
  const auto call = bind(*this, "iree_uk_mmt4d", p.lhs_buffer, p.M, p.M, p.rhs_buffer, p.M, p.M,
                         p.out_buffer, p.M, p.M, p.M, p.N, p.K, p.M0, p.N0, p.K0, flags, cpu);
  const Index down = by_tiles ? 1 : p.M;
  const Index across = by_tiles ? 1 : p.N;
  return repeated([=] {
    for (Index m = 0; m < p.M; m += down) {
      for (Index n = 0; n < p.N; n += across) {
        call(p.lhs_buffer, m * p.lhs_stride0, p.lhs_stride0, p.rhs_buffer, n * p.rhs_stride0,
             p.rhs_stride0, p.out_buffer, m * p.out_stride0 + n * p.M0 * p.N0, p.out_stride0, down,
             across, p.K, p.M0, p.N0, p.K0, flags, cpu);
      }
    }
  });
}

Work FlatLibrary::pack(const iree_uk_pack_params_t& p) const {
  return repeated_call(*this, "iree_uk_pack", p.in_buffer, p.in_offset, p.in_stride0, p.in_stride1,
                       p.out_buffer, p.out_offset, p.out_stride0, p.out_stride1, p.in_size0,
                       p.in_size1, p.out_size0, p.out_size1, p.out_size2, p.out_size3,
                       p.padding_value, p.flags, cpu_of(p.cpu_data));
}

Work FlatLibrary::unpack(const iree_uk_unpack_params_t& p) const {
  return repeated_call(*this, "iree_uk_unpack", p.in_buffer, p.in_offset, p.in_stride0,
                       p.in_stride1, p.out_buffer, p.out_offset, p.out_stride0, p.out_stride1,
                       p.in_size0, p.in_size1, p.in_size2, p.in_size3, p.out_size0, p.out_size1,
                       p.flags, cpu_of(p.cpu_data));
}

bool FlatLibrary::is_tuned(const iree_uk_mmt4d_params_t& p) const {
  const uint64_t* const cpu = cpu_of(p.cpu_data);
  return (bind<uint32_t>(*this, "iree_uk_mmt4d_info", p.M0, p.N0, p.K0, p.flags, cpu)(
              p.M0, p.N0, p.K0, p.flags, cpu) &
          1) != 0;
}

}  // namespace compare
