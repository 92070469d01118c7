// Which element types are covered.
#include <array>
#include <complex>
#include <cstdint>
#include <vector>

#include "verdicts.hpp"

namespace sluice::test::types_test {

/// Laid out like CUDA's float3.
struct three {
  float x;
  float y;
  float z;
};

enum class phase : std::uint16_t { solid, liquid };

struct bond {
  phase state;
  three axis;
};
SLUICE_FIELDS(bond, state, axis);

struct molecule {
  const void* owner;
  std::array<bond, 2> bonds;
  std::complex<float> charge;
  short counts[2][3];
};
SLUICE_FIELDS(molecule, bonds, charge, counts);

struct derived : bond {
  int more;
};

struct with_pointer {
  int* address;
};
SLUICE_FIELDS(with_pointer, address);

template <class T>
inspection_result compare(T reference, T candidate, const inspection_options& allowed = {}) {
  return inspected_runs({.backend = backend::serial, .inspect = allowed})
      .compare(reading<T>({reference}), reading<T>({candidate}));
}

TEST(types, vectors_complex_numbers_and_arrays_need_no_declaration) {
  expect_cause(compare<three>({1, 2, 3}, {1, 2, 4}), {"x(0).z is 4, and 3"});
  expect_cause(compare<std::complex<double>>({1, 2}, {3, 2}), {"x(0).real is 3, and 1"});
  expect_cause(compare<std::array<int, 3>>({1, 2, 3}, {1, 5, 3}), {"x(0)[1] is 5, and 2"});
}

TEST(types, declared_structs_nest_and_get_tolerances) {
  const molecule plain{};
  molecule other = plain;
  other.owner = &other;
  expect_same(compare(plain, other), 1);
  other.bonds[1].axis.y = 0.25F;
  expect_cause(compare(plain, other), {"x(0).bonds[1].axis.y is 0.25"});
  expect_same(compare(plain, other, {.atol = 0.5}), 1);
  other.counts[1][2] = 1;
  expect_cause(compare(plain, other, {.atol = 2}), {"x(0).counts[1][2] is 1"});
}

TEST(types, what_cannot_be_compared_in_full_is_not_covered) {
  for (const inspection_result& result :
       {compare<derived>({}, {}), compare<with_pointer>({}, {}), compare<long double>(1, 1)}) {
    EXPECT_EQ(result.verdict, verdict::inconclusive);
    EXPECT_EQ(result.uncompared, 1U);
  }
}

TEST(types, equal_bits_of_another_type_differ) {
  expect_cause(inspected_runs({.backend = backend::serial}).compare(reading<float>({0}), reading<int>({0})),
               {"another type or shape"});
}

}  // namespace sluice::test::types_test
