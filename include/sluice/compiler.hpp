// What differs between nvcc and a host compiler, so that one source serves both.
#pragma once

#ifdef __CUDACC__
#define SLUICE_HOST_DEVICE __host__ __device__
// Templates whose code depends on the compiler live in this inline namespace. Otherwise link order
// would choose between the two versions in a program that both compilers had a part in.
#define SLUICE_COMPILER with_nvcc
#else
#define SLUICE_HOST_DEVICE
#define SLUICE_COMPILER with_host_compiler
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): CUDA's spellings
#ifndef __device__
#define __device__
#endif
#ifndef __host__
#define __host__
#endif
using cudaStream_t = struct CUstream_st*;
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif

#ifdef __CUDACC__
/// Defined only in programs that nvcc had a part in; that is how `backend::automatic` knows to look for a GPU.
extern "C" __attribute__((weak, used, visibility("default"))) void sluice_program_has_gpu_code() {}  // NOLINT
#endif
