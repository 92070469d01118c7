#include "plan/planner.hpp"

#include <gmock/gmock.h>

#include <array>
#include <deque>
#include <initializer_list>
#include <sluice/detail/view_traits.hpp>
#include <sluice/error.hpp>
#include <utility>
#include <vector>

#include "recording_sink.hpp"

namespace sluice::detail {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::ThrowsMessage;

constexpr memory_id host = memory_id::host;
constexpr memory_id gpu0{1};
constexpr memory_id gpu1{2};
constexpr std::size_t small = 1024;
constexpr std::size_t mebibyte = std::size_t{1} << 20;

constexpr machine two_gpus{.devices = 2, .gpus = true, .separate_memories = true, .peer_copies = true};
constexpr machine two_gpus_without_peers{.devices = 2, .gpus = true, .separate_memories = true};

using route = std::pair<memory_id, memory_id>;
using datum_ptr = std::shared_ptr<datum>;

task_access read(const datum_ptr& data) { return {data.get(), access_mode::read}; }
task_access write(const datum_ptr& data) { return {data.get(), access_mode::write}; }
task_access rw(const datum_ptr& data) { return {data.get(), access_mode::rw}; }

/// A planner with its sink, and data whose elements are bytes.
class workbench {
 public:
  explicit workbench(const machine& target = two_gpus) : plans(target, sink) {}

  datum_ptr fresh(std::size_t bytes = small) { return adopted(bytes, {}, {}); }

  datum_ptr wrapped(std::size_t stride = 1) {
    const dimensions strides{stride, 1, 1, 1};
    std::vector<char>& array = arrays_.emplace_back(small * stride);
    return adopted(small, {layout_of(array.data(), 1, {small, 1, 1, 1}, strides), host, false}, strides);
  }

  task reserved(memory_id memory, std::initializer_list<task_access> accesses, task_kind kind = task_kind::task) {
    task made;
    made.label.kind = kind;
    made.memory = memory;
    made.accesses = accesses;
    if (memory != host) {
      made.gpu = device_of(memory);
      made.body = std::make_shared<const fixed_work>();
    }
    plans.reserve(made);
    return made;
  }

  op_id run(memory_id memory, std::initializer_list<task_access> accesses, task_kind kind = task_kind::task) {
    plans.plan(reserved(memory, accesses, kind));
    return sink.last();
  }

  void record(recording& loop, std::initializer_list<task_access> accesses) {
    std::vector<datum_ptr> owners;
    for (const task_access& each : accesses) owners.push_back(*std::ranges::find(data_, each.data, &datum_ptr::get));
    loop.add(reserved(gpu0, accesses), owners);
  }

  [[nodiscard]] std::vector<route> copies() const {
    std::vector<route> routes;
    for (const op_id id : sink.all_of_kind<transfer>()) {
      const auto& copy = std::get<transfer>(sink[id].work);
      routes.emplace_back(copy.from.memory, copy.to.memory);
    }
    return routes;
  }

  recording_sink sink;
  planner plans;

 private:
  datum_ptr adopted(std::size_t bytes, const transfer::endpoint& home, const dimensions& strides) {
    const datum_ptr data = data_.emplace_back(std::make_shared<datum>());
    data->type = view_traits<slice<char>>::type();
    data->extents = {bytes, 1, 1, 1};
    data->bytes = bytes;
    plans.adopt(*data, home, strides);
    return data;
  }

  std::deque<std::vector<char>> arrays_;
  std::vector<datum_ptr> data_;
};

void* address_in(const datum_ptr& data, memory_id memory) {
  return data->instances[data->slot_in(memory)].storage->address;
}

TEST(edges, readers_follow_the_writer_and_not_each_other) {
  workbench bench;
  const auto x = bench.fresh();
  const op_id writer = bench.run(gpu0, {write(x)});
  EXPECT_THAT(bench.sink[bench.run(gpu0, {read(x)})].predecessors, ElementsAre(writer));
  EXPECT_THAT(bench.sink[bench.run(gpu0, {read(x)})].predecessors, ElementsAre(writer));
}

TEST(edges, a_writer_follows_every_reader) {
  workbench bench;
  const auto x = bench.fresh();
  bench.run(gpu0, {write(x)});
  std::vector<op_id> readers(200);
  for (op_id& reader : readers) reader = bench.run(gpu0, {read(x)});
  const op_id writer = bench.run(gpu0, {write(x)});
  for (const op_id reader : readers) EXPECT_TRUE(bench.sink.orders(reader, writer));
}

TEST(edges, a_writer_follows_the_last_writer) {
  workbench bench;
  const auto x = bench.fresh();
  const op_id first = bench.run(gpu0, {write(x)});
  EXPECT_THAT(bench.sink[bench.run(gpu0, {write(x)})].predecessors, ElementsAre(first));
}

TEST(edges, tasks_on_different_data_are_independent) {
  workbench bench;
  bench.run(gpu0, {write(bench.fresh())});
  EXPECT_THAT(bench.sink[bench.run(gpu0, {write(bench.fresh())})].predecessors, IsEmpty());
}

TEST(edges, a_datum_named_twice_is_both_read_and_written) {
  workbench bench;
  const auto x = bench.wrapped();
  const op_id both = bench.run(gpu0, {write(x), read(x)});
  EXPECT_THAT(bench.sink[both].predecessors, ElementsAre(bench.sink.all_of_kind<transfer>().at(0)));
  EXPECT_THAT(bench.sink[bench.run(gpu0, {read(x)})].predecessors, ElementsAre(both));
}

TEST(edges, host_launches_keep_their_order_without_shared_data) {
  workbench bench;
  const op_id first = bench.run(host, {}, task_kind::host_launch);
  EXPECT_THAT(bench.sink[bench.run(host, {})].predecessors, IsEmpty());
  EXPECT_THAT(bench.sink[bench.run(host, {}, task_kind::host_launch)].predecessors, ElementsAre(first));
}

TEST(edges, data_without_content_orders_tasks_across_memories) {
  workbench bench;
  const auto empty = bench.fresh(0);
  const op_id first = bench.run(gpu0, {write(empty)});
  EXPECT_THAT(bench.sink[bench.run(host, {read(empty)})].predecessors, ElementsAre(first));
  EXPECT_THAT(bench.sink.used, IsEmpty());
}

TEST(edges, readers_below_the_horizon_are_forgotten_but_for_one) {
  workbench bench;
  const auto x = bench.fresh();
  bench.run(gpu0, {write(x)});
  constexpr std::size_t readers = 10000;
  constexpr std::size_t recent = 20;
  for (std::size_t i = 0; i < readers; ++i) {
    const std::size_t newest = index_of_id(bench.run(gpu0, {read(x)}));
    if (newest > recent) bench.sink.reported_horizon = op_id{newest - recent};
  }
  const op_id writer = bench.run(gpu0, {write(x)});
  const op_list& predecessors = bench.sink[writer].predecessors;
  ASSERT_LT(predecessors.size(), readers / 10);
  EXPECT_LT(predecessors[0], bench.sink.horizon());
  for (op_id id = bench.sink.horizon(); id < writer; id = successor(id)) EXPECT_THAT(predecessors, Contains(id));
}

TEST(copies, one_serves_every_reader_and_the_source_stays_valid) {
  workbench bench;
  const auto x = bench.wrapped();
  for (const memory_id memory : {gpu0, gpu0, host, gpu0}) bench.run(memory, {read(x)});
  EXPECT_THAT(bench.copies(), ElementsAre(route{host, gpu0}));
}

TEST(copies, none_comes_before_a_write_or_a_reduction_that_starts_afresh) {
  workbench bench;
  bench.run(gpu0, {write(bench.wrapped()), {bench.wrapped().get(), access_mode::reduce}});
  EXPECT_THAT(bench.copies(), IsEmpty());
  bench.run(gpu0, {{bench.wrapped().get(), access_mode::reduce_into}});
  EXPECT_THAT(bench.copies(), ElementsAre(route{host, gpu0}));
}

TEST(copies, a_write_makes_the_others_stale) {
  workbench bench;
  const auto x = bench.wrapped();
  bench.run(gpu0, {read(x)});
  bench.run(host, {rw(x)});
  bench.run(gpu0, {read(x)});
  EXPECT_THAT(bench.copies(), ElementsAre(route{host, gpu0}, route{host, gpu0}));

  statistics totals;
  bench.plans.add_to(totals);
  EXPECT_EQ(totals.bytes_to_device, 2 * small);
  EXPECT_EQ(totals.bytes_to_host, 0U);
}

TEST(copies, are_ordered_like_tasks) {
  workbench bench;
  const auto x = bench.wrapped();
  const op_id old_reader = bench.run(gpu0, {read(x)});
  const op_id writer = bench.run(host, {write(x)});
  const op_id new_reader = bench.run(gpu0, {read(x)});
  const std::vector<op_id> copies = bench.sink.all_of_kind<transfer>();
  ASSERT_THAT(copies, SizeIs(2));
  EXPECT_TRUE(bench.sink.orders(copies[0], writer));
  EXPECT_FALSE(bench.sink.orders(old_reader, writer)) << "they use different memories";
  EXPECT_THAT(bench.sink[copies[1]].predecessors, ElementsAre(old_reader, writer));
  EXPECT_TRUE(bench.sink.orders(copies[1], new_reader));
}

TEST(copies, go_straight_between_peers) {
  workbench bench(two_gpus);
  const auto x = bench.fresh();
  bench.run(gpu0, {write(x)});
  bench.run(gpu1, {read(x)});
  EXPECT_THAT(bench.copies(), ElementsAre(route{gpu0, gpu1}));
  EXPECT_EQ(bench.sink.used[host], 0U);
}

TEST(copies, go_through_the_host_without_peers_and_leave_it_valid) {
  workbench bench(two_gpus_without_peers);
  const auto x = bench.fresh();
  const op_id writer = bench.run(gpu0, {write(x)});
  const op_id reader = bench.run(gpu1, {read(x)});
  bench.run(host, {read(x)});
  EXPECT_THAT(bench.copies(), ElementsAre(route{gpu0, host}, route{host, gpu1}));
  EXPECT_TRUE(bench.sink.orders(writer, reader));
}

TEST(copies, come_from_a_valid_host_copy_only_without_peers) {
  for (const machine& target : {two_gpus, two_gpus_without_peers}) {
    workbench bench(target);
    const auto x = bench.wrapped();
    bench.run(gpu0, {read(x)});
    bench.run(gpu1, {read(x)});
    EXPECT_THAT(bench.copies(), ElementsAre(route{host, gpu0}, route{target.peer_copies ? gpu0 : host, gpu1}));
  }
}

TEST(copies, write_back_only_a_changed_array_and_then_wait_for_its_users) {
  for (const bool changes : {false, true}) {
    workbench bench;
    const auto x = bench.wrapped();
    bench.run(gpu0, {changes ? rw(x) : read(x)});
    bench.plans.detach(*x, false);
    EXPECT_THAT(bench.copies(), SizeIs(changes ? 2 : 1));
    for (const op_id copy : bench.sink.all_of_kind<transfer>()) EXPECT_TRUE(bench.sink.orders(copy, bench.sink.last()));
  }
}

TEST(copies, pack_an_array_whose_first_stride_is_not_one_even_for_the_host) {
  workbench bench;
  bench.run(host, {read(bench.wrapped(3))});
  ASSERT_THAT(bench.copies(), ElementsAre(route{host, host}));
  EXPECT_EQ(std::get<host_call>(bench.sink.operations.back().work).views[0].strides[0], 1U);
}

TEST(loops, copy_in_only_what_may_be_read_or_may_remain) {
  for (const control_kind kind : {control_kind::counted, control_kind::pre_test}) {
    workbench bench;
    const bool tested = kind == control_kind::pre_test;
    const auto flag = bench.fresh(1);
    const auto overwritten = bench.wrapped();
    bench.run(gpu0, {write(flag)});
    recording loop({"loop", {}, kind, 3});
    bench.record(loop, {write(overwritten), read(bench.wrapped())});
    bench.record(loop, {read(overwritten), write(flag)});
    loop.close(tested ? flag : nullptr);
    bench.plans.plan(loop, device_id{0});

    EXPECT_THAT(bench.copies(), SizeIs(tested ? 2 : 1)) << "a tested loop may make no pass";
    const auto& planned = std::get<device_control>(bench.sink.operations.back().work);
    ASSERT_THAT(planned.body, SizeIs(2));
    EXPECT_THAT(planned.body[1].predecessors, ElementsAre(op_id{1}));

    const op_id whole = bench.sink.last();
    EXPECT_TRUE(bench.sink.orders(whole, bench.run(host, {read(overwritten)})));
  }
}

TEST(pool, a_reused_block_follows_its_previous_users) {
  workbench bench;
  const auto dropped = bench.fresh();
  bench.run(gpu0, {write(dropped)});
  const op_id last_user = bench.run(gpu0, {read(dropped)});
  const void* const address = address_in(dropped, gpu0);
  bench.plans.recycle(*dropped);

  const auto next = bench.fresh();
  EXPECT_THAT(bench.sink[bench.run(gpu0, {write(next)})].predecessors, ElementsAre(last_user));
  EXPECT_EQ(address_in(next, gpu0), address);
}

TEST(pool, a_block_serves_neither_larger_data_nor_another_memory) {
  workbench bench;
  const auto dropped = bench.fresh();
  bench.run(gpu0, {write(dropped)});
  bench.plans.recycle(*dropped);
  EXPECT_THAT(bench.sink[bench.run(gpu0, {write(bench.fresh(small + 1))})].predecessors, IsEmpty());
  EXPECT_THAT(bench.sink[bench.run(gpu1, {write(bench.fresh())})].predecessors, IsEmpty());
}

TEST(pool, a_full_memory_gets_idle_blocks_back_after_their_last_user) {
  workbench bench;
  bench.sink.device_capacity = 4 * mebibyte;
  const auto dropped = bench.fresh(2 * mebibyte);
  const op_id last_user = bench.run(gpu0, {write(dropped)});
  bench.plans.recycle(*dropped);
  bench.run(gpu0, {write(bench.fresh(3 * mebibyte))});
  EXPECT_TRUE(bench.sink.orders(last_user, bench.sink.all_of_kind<release>().at(0)));
}

TEST(pool, out_of_memory_names_the_datum_and_changes_no_value) {
  workbench bench;
  bench.sink.device_capacity = mebibyte;
  const auto x = bench.wrapped();
  const auto huge = bench.fresh(2 * mebibyte);
  huge->label.symbol = std::make_shared<const std::string>("huge");
  const auto overfill = [&] { bench.run(gpu1, {write(x), write(huge)}); };
  EXPECT_THAT(overfill, ThrowsMessage<out_of_memory>(AllOf(HasSubstr("huge"), HasSubstr("device 1"))));
  EXPECT_THAT(bench.sink.operations, IsEmpty());

  bench.run(gpu1, {read(x)});
  EXPECT_THAT(bench.copies(), ElementsAre(route{host, gpu1}));
}

TEST(pool, everything_goes_back_to_the_system_in_the_end) {
  workbench bench({.devices = 2, .separate_memories = true, .host_threads = 4});
  const std::array data{bench.fresh(), bench.fresh(mebibyte)};
  for (const datum_ptr& each : data) {
    for (const memory_id memory : {host, gpu0, gpu1}) bench.run(memory, {write(each)});
    bench.plans.recycle(*each);
  }
  bench.plans.release_idle_memory();
  for (const memory_id memory : {host, gpu0, gpu1}) EXPECT_EQ(bench.sink.used.at(memory), 0U);
}

}  // namespace
}  // namespace sluice::detail
