// What each compiler's build of both_compilers.cu offers. All return 45.
#pragma once

#include <sluice/sluice.hpp>

namespace sluice::test {

struct sums {
  int (*with_functor)(const context&, exec_place);
  int (*with_device_lambda)(const context&);
  /// The compilers give this function one name, so the linker chooses which of them both get.
  int (*with_inline_function)(const context&);
};

sums from_nvcc();
sums from_host_compiler();

}  // namespace sluice::test
