// With SLUICE_CHECK_BOUNDS, slices check their indices. Programs rely on a slice being an mdspan, so this specializes
// mdspan: unlike CCCL's assertions, that sees the address and the indices, and works whatever was included first.
#pragma once

#include <cstddef>
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <cuda/std/span>
#include <sluice/compiler.hpp>
#include <sluice/detail/bounds_fault.hpp>
#include <type_traits>

namespace sluice::detail {

#ifdef __NVCC__
// Each translation unit is a module with variables of its own.
static __device__ bounds_fault* fault_record;
static __device__ unsigned fault_is_claimed;
[[maybe_unused]] static const bool checks_bounds_here = start_checking_bounds(&fault_record);

[[maybe_unused]] static __device__ __noinline__ void stop_at_fault(bounds_fault fault) {
  // The first thread's trap ends the others. Theirs could come before its report.
  while (atomicExch(&fault_is_claimed, 1U) != 0) __nanosleep(1000);
  if (volatile bounds_fault* const record = fault_record) {
    record->address = fault.address;
    for (std::size_t d = 0; d < bounds_fault::most_dimensions; ++d) {
      record->extents[d] = fault.extents[d];
      record->index[d] = fault.index[d];
    }
    __threadfence_system();
    record->rank = fault.rank;
    __threadfence_system();
  }
  __trap();
}
#else
[[maybe_unused]] static const bool checks_bounds_here = start_checking_bounds(nullptr);
#endif

/// It only leads to the primary template.
template <class T>
struct plain_accessor : ::cuda::std::default_accessor<T> {
  plain_accessor() = default;
  template <class U>
    requires std::is_convertible_v<U (*)[], T (*)[]>
  SLUICE_HOST_DEVICE constexpr plain_accessor(::cuda::std::default_accessor<U> /*other*/) noexcept {}
};

template <class T, class Extents>
using unchecked_slice = ::cuda::std::mdspan<T, Extents, ::cuda::std::layout_stride, plain_accessor<T>>;

}  // namespace sluice::detail

template <class T, ::std::size_t... Extents>
  requires(sizeof...(Extents) > 0 && sizeof...(Extents) <= sluice::detail::bounds_fault::most_dimensions)
class cuda::std::mdspan<T, cuda::std::extents<::std::size_t, Extents...>, cuda::std::layout_stride,
                        cuda::std::default_accessor<T>>
    : public sluice::detail::unchecked_slice<T, cuda::std::extents<::std::size_t, Extents...>> {
  using base = ::sluice::detail::unchecked_slice<T, ::cuda::std::extents<::std::size_t, Extents...>>;
  static constexpr ::std::size_t dimensions = sizeof...(Extents);

 public:
  using accessor_type = ::cuda::std::default_accessor<T>;
  using base::base;

  [[nodiscard]] SLUICE_HOST_DEVICE constexpr accessor_type accessor() const noexcept { return {}; }

  template <class... Indices>
    requires(sizeof...(Indices) == dimensions && (::std::is_convertible_v<Indices, ::std::size_t> && ...))
  SLUICE_HOST_DEVICE constexpr T& operator()(Indices... indices) const {
    const ::std::size_t all[]{static_cast<::std::size_t>(indices)...};
    return checked(all);
  }
  template <class Index>
  SLUICE_HOST_DEVICE constexpr T& operator()(const ::cuda::std::array<Index, dimensions>& indices) const {
    return checked(indices);
  }
  template <class Index>
  SLUICE_HOST_DEVICE constexpr T& operator()(::cuda::std::span<Index, dimensions> indices) const {
    return checked(indices);
  }

#ifdef __cpp_multidimensional_subscript
  template <class... Indices>
  SLUICE_HOST_DEVICE constexpr T& operator[](const Indices&... indices) const {
    return (*this)(indices...);
  }
#else
  template <class Index>
  SLUICE_HOST_DEVICE constexpr T& operator[](const Index& index) const {
    return (*this)(index);
  }
#endif

 private:
  template <class Indices>
  SLUICE_HOST_DEVICE constexpr T& checked(const Indices& indices) const {
    ::std::size_t offset = 0;
    for (::std::size_t d = 0; d < dimensions; ++d) {
      const auto index = static_cast<::std::size_t>(indices[d]);
      if (index >= this->extent(d)) fail(indices);
      offset += index * this->stride(d);
    }
    return this->data_handle()[offset];
  }

  template <class Indices>
  SLUICE_HOST_DEVICE void fail(const Indices& indices) const {
    ::sluice::detail::bounds_fault fault{
        const_cast<const ::std::remove_cv_t<T>*>(this->data_handle()), {1, 1, 1, 1}, {}, dimensions};
    for (::std::size_t d = 0; d < dimensions; ++d) {
      fault.extents[d] = this->extent(d);
      fault.index[d] = static_cast<long long>(indices[d]);
    }
#ifdef __CUDA_ARCH__
    ::sluice::detail::stop_at_fault(fault);
#else
    ::sluice::detail::reject_index(fault);
#endif
  }
};
