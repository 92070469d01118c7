// A parameter pack cannot be followed by a defaulted source location, and compilers misplace one taken at `->*`.
// So the functions that start a task take up to 24 arguments, and those left out are `absent`.
#pragma once

#define SLUICE_TASK_TEMPLATE                                                                                           \
  template <                                                                                                           \
      class A0 = ::sluice::detail::absent, class A1 = ::sluice::detail::absent, class A2 = ::sluice::detail::absent,   \
      class A3 = ::sluice::detail::absent, class A4 = ::sluice::detail::absent, class A5 = ::sluice::detail::absent,   \
      class A6 = ::sluice::detail::absent, class A7 = ::sluice::detail::absent, class A8 = ::sluice::detail::absent,   \
      class A9 = ::sluice::detail::absent, class A10 = ::sluice::detail::absent, class A11 = ::sluice::detail::absent, \
      class A12 = ::sluice::detail::absent, class A13 = ::sluice::detail::absent,                                      \
      class A14 = ::sluice::detail::absent, class A15 = ::sluice::detail::absent,                                      \
      class A16 = ::sluice::detail::absent, class A17 = ::sluice::detail::absent,                                      \
      class A18 = ::sluice::detail::absent, class A19 = ::sluice::detail::absent,                                      \
      class A20 = ::sluice::detail::absent, class A21 = ::sluice::detail::absent,                                      \
      class A22 = ::sluice::detail::absent, class A23 = ::sluice::detail::absent>

#define SLUICE_TASK_PARAMETERS                                                                                     \
  A0 a0 = {}, A1 a1 = {}, A2 a2 = {}, A3 a3 = {}, A4 a4 = {}, A5 a5 = {}, A6 a6 = {}, A7 a7 = {}, A8 a8 = {},      \
     A9 a9 = {}, A10 a10 = {}, A11 a11 = {}, A12 a12 = {}, A13 a13 = {}, A14 a14 = {}, A15 a15 = {}, A16 a16 = {}, \
     A17 a17 = {}, A18 a18 = {}, A19 a19 = {}, A20 a20 = {}, A21 a21 = {}, A22 a22 = {}, A23 a23 = {},             \
     ::sluice::detail::source_site site = ::sluice::detail::source_site::current()

#define SLUICE_TASK_SIGNATURE                                                                                         \
  ::sluice::detail::signature_of<A0, A1, A2, A3, A4, A5, A6, A7, A8, A9, A10, A11, A12, A13, A14, A15, A16, A17, A18, \
                                 A19, A20, A21, A22, A23>

#define SLUICE_TASK_ARGUMENTS                                                                                     \
  site, ::std::move(a0), ::std::move(a1), ::std::move(a2), ::std::move(a3), ::std::move(a4), ::std::move(a5),     \
      ::std::move(a6), ::std::move(a7), ::std::move(a8), ::std::move(a9), ::std::move(a10), ::std::move(a11),     \
      ::std::move(a12), ::std::move(a13), ::std::move(a14), ::std::move(a15), ::std::move(a16), ::std::move(a17), \
      ::std::move(a18), ::std::move(a19), ::std::move(a20), ::std::move(a21), ::std::move(a22), ::std::move(a23)
