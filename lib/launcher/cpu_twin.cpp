// Linked by sluice_add_executable into the nvcc build of a program. If Sluice is not going to use a GPU, the
// process becomes the host compiler's build, which lies beside it, because nvcc's __device__ lambdas have no CPU code.
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <sluice/error.hpp>
#include <string>

#include "runtime/settings.hpp"

namespace {

// glibc passes the program's arguments to constructors. This one runs before those of the program's own objects.
__attribute__((constructor(101))) void switch_to_cpu_twin(int /*argc*/, char** argv) {
  try {
    const sluice::backend chosen = sluice::detail::read_settings({}).backend;
    if (sluice::detail::needs_gpu(chosen)) return;
  } catch (const sluice::error&) {
    return;  // The first context will throw this where the program can catch it.
  }
  std::error_code unreadable;
  const std::string twin = std::filesystem::read_symlink("/proc/self/exe", unreadable).string() + ".cpu";
  execv(twin.c_str(), argv);
  std::perror(("sluice: cannot start the CPU build " + twin).c_str());
}

}  // namespace
