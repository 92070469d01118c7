// Runs whose tasks, loops or data are not the same.
#include <functional>
#include <thread>
#include <vector>

#include "verdicts.hpp"

namespace sluice::test::structure_test {

using number = logical_data<scalar_view<long>>;

program_run program(std::function<void(const context&)> submit) {
  return [submit = std::move(submit)](const options& chosen) { submit(context(chosen)); };
}

inspection_result compare(const std::function<void(const context&)>& reference,
                          const std::function<void(const context&)>& candidate) {
  return inspected_runs({.backend = backend::serial, .inspect = {.only_hash = true}})
      .compare(program(reference), program(candidate));
}

/// Both runs come from one function, of which the candidate gets the second argument.
template <class Argument>
inspection_result compare(const std::function<void(const context&, Argument)>& submit, Argument first,
                          Argument second) {
  return compare([&](const context& ctx) { submit(ctx, first); }, [&](const context& ctx) { submit(ctx, second); });
}

number make(const context& ctx, long value, const char* name = "") {
  return ctx.logical_data(shape_of<scalar_view<long>>(), value).set_symbol(name);
}

void update(const context& ctx, const char* name, const number& x, long factor, long offset) {
  ctx.task(x.rw()).set_symbol(name)->*[=](auto x) { *x = (*x * factor + offset) % 1'000'000'007; };
}

void derive(const context& ctx, const char* name, const number& to, const number& from, long offset = 1) {
  ctx.task(to.write(), from.read()).set_symbol(name)->*[=](auto to, auto from) { *to = *from + offset; };
}

TEST(structure, a_missing_or_added_update_is_named) {
  const auto run = [](const context& ctx, int skipped) {
    const number x = make(ctx, 1, "x");
    for (int step = 0; step < 20; ++step) {
      update(ctx, "first", x, 3, 1);
      if (step != skipped && skipped != 99) update(ctx, "second", x, 5, 3);
    }
  };
  expect_cause(compare<int>(run, -1, 7),
               {"a task of the reference is missing", "only the reference has task \"second\"", "at launch 7"});
  expect_cause(compare<int>(run, -1, 99),
               {"a task of the reference is missing", "only the reference has task \"second\"", "at launch 0"});
  expect_cause(compare<int>(run, 7, -1), {"the reference lacks a task", "\"second\"", "launch 7"});
  expect_cause(compare<int>(run, -1, 19), {"a task of the reference is missing", "\"second\"", "launch 19"});
}

// The two updates commute, so most values recur in the other run, but the last does not.
TEST(structure, a_missing_update_is_no_pass_though_later_values_recur) {
  const auto run = [](const context& ctx, int skipped) {
    const number x = make(ctx, 1, "x");
    for (int step = 0; step < 20; ++step) {
      update(ctx, "first", x, 3, 1);
      if (step != skipped) update(ctx, "second", x, 5, 2);
    }
  };
  expect_cause(compare<int>(run, -1, 7), {"a task of the reference is missing", "\"second\""});
  expect_cause(compare<int>(run, 7, -1), {"the reference lacks a task", "\"second\""});
}

TEST(structure, a_missing_task_is_named_though_no_other_value_changes) {
  const auto run = [](const context& ctx, int skipped) {
    const number x = make(ctx, 1, "x");
    const number report = ctx.logical_data(x.shape()).set_symbol("report");
    for (int step = 0; step < 20; ++step) {
      update(ctx, "step", x, 3, 1);
      if (step != skipped && skipped != 99) derive(ctx, "measure", report, x);
    }
  };
  expect_cause(compare<int>(run, -1, 7), {"is missing: task \"measure\"", "launch 7\n"});
  expect_cause(compare<int>(run, -1, 99),
               {"is missing: task \"measure\"", "launch 0\n", "20 times, and the other never"});
}

TEST(structure, a_consumer_that_moved_before_its_producer_is_named) {
  const auto run = [](const context& ctx, bool too_early) {
    const number x = make(ctx, 1, "x");
    const number y = ctx.logical_data(x.shape()).set_symbol("y");
    if (too_early) derive(ctx, "consume", y, x);
    update(ctx, "produce", x, 3, 1);
    if (!too_early) derive(ctx, "consume", y, x);
  };
  expect_cause(compare<bool>(run, false, true), {"\"consume\"", "\"produce\""});
}

TEST(structure, a_result_that_only_one_run_has_is_named) {
  const auto run = [](const context& ctx, bool has_more) {
    const number x = make(ctx, 1, "x");
    if (has_more) derive(ctx, "more", ctx.logical_data(x.shape()), x);
  };
  expect_cause(compare<bool>(run, false, true), {"the reference lacks a task", "\"more\""});
}

TEST(structure, a_branch_that_is_wrongly_taken_is_named_at_its_pass) {
  const auto run = [](const context& ctx, long wrong) {
    const number step = make(ctx, 0, "step");
    const number x = make(ctx, 0, "x");
    const auto is_due = ctx.condition(step.read())->*[wrong](auto step) { return *step % 4 == 0 || *step == wrong; };
    ctx.repeat_n(20, [&] {
      ctx.if_then(is_due, [&] { update(ctx, "seldom", x, 1, 1); });
      update(ctx, "count", step, 1, 1);
    });
  };
  expect_cause(compare<long>(run, -1, 6), {"lacks a task of this run: task \"seldom\"", "iteration 6 of"});
}

TEST(structure, an_extra_launch_is_not_taken_for_missing_ones) {
  const auto run = [](const context& ctx, int doubled) {
    const number x = make(ctx, 1, "x");
    const number v = make(ctx, 1, "v");
    for (int step = 0; step < 40; ++step) {
      ctx.task(v.rw(), x.read()).set_symbol("kick")->*[](auto v, auto x) { *v = (*v * 3 + *x) % 1'000'003; };
      for (int i = 0; i < (step == doubled ? 2 : 1); ++i) {
        ctx.task(x.rw(), v.read()).set_symbol("drift")->*[](auto x, auto v) { *x = (*x * 5 + *v) % 1'000'003; };
      }
    }
  };
  expect_cause(compare<int>(run, -1, 15), {"lacks a task of this run: task \"drift\"", "launch 16;"});
}

TEST(structure, another_iteration_count_is_named) {
  const auto run = [](const context& ctx, int passes) {
    const number x = make(ctx, 1, "x");
    ctx.repeat_n(3, [&] {
      ctx.repeat_n(passes, [&] { update(ctx, "inner", x, 3, 1); });
      update(ctx, "outer", x, 5, 2);
    });
  };
  expect_cause(compare<int>(run, 100, 40),
               {"another iteration count", "made 40 passes here, and 100 in the reference"});
  expect_cause(compare<int>(run, 40, 100),
               {"another iteration count", "made 100 passes here, and 40 in the reference"});
}

TEST(structure, more_passes_count_even_if_they_change_nothing) {
  const auto run = [](const context& ctx, int passes) {
    const number x = make(ctx, 1, "x");
    ctx.repeat_n(passes, [&] { update(ctx, "settle", x, 0, 7); });
  };
  expect_cause(compare<int>(run, 10, 12), {"made 12 passes here, and 10"});
  expect_cause(compare<int>(run, 12, 10), {"made 10 passes here, and 12"});
}

TEST(structure, a_host_loop_of_another_length_is_named) {
  const auto run = [](const context& ctx, int steps) {
    const number x = make(ctx, 1, "x");
    for (int step = 0; step < steps; ++step) update(ctx, "step", x, 3, 1);
  };
  expect_cause(compare<int>(run, 100, 90),
               {"different structure", "launch 90\n", "the reference writes the datum 10 more times"});
  expect_cause(compare<int>(run, 90, 100),
               {"different structure", "launch 90\n", "this run writes the datum 10 more times"});
}

TEST(structure, another_shape_is_named_with_or_without_a_symbol) {
  for (const char* name : {"x", ""}) {
    const auto run = [name](const context& ctx, int size) {
      static_cast<void>(ctx.logical_data(shape_of<slice<int>>(size), 1).set_symbol(name));
    };
    expect_cause(compare<int>(run, 10, 20), {"another type or shape", "int[10]", "int[20]"});
  }
}

TEST(structure, a_loop_may_be_recorded_unrolled_or_peeled) {
  const auto run = [](const context& ctx, int form) {
    const number x = make(ctx, 1);
    const auto step = [&] { update(ctx, "", x, 3, 1); };
    for (int i = 0; i < (form == 0 ? 60 : form == 3 ? 1 : 0); ++i) step();
    if (form == 1 || form == 3) ctx.repeat_n(form == 1 ? 60 : 59, step);
    if (form == 2) ctx.repeat_n(30, [&] { step(), step(); });
  };
  for (const int form : {0, 2, 3}) {
    expect_same(compare<int>(run, 1, form), 61);
    expect_same(compare<int>(run, form, 1), 61);
  }
}

TEST(structure, updates_that_commute_may_change_places) {
  const auto run = [](const context& ctx, bool swapped) {
    const number x = make(ctx, 1, "x");
    for (int step = 0; step < 20; ++step) {
      update(ctx, swapped ? "b" : "a", x, 1, swapped ? 100 : 1);
      update(ctx, swapped ? "a" : "b", x, 1, swapped ? 1 : 100);
    }
  };
  expect_same(compare<bool>(run, false, true), 21, 40);
}

TEST(structure, a_task_may_be_split_into_many) {
  const auto run = [](const context& ctx, int parts) {
    const number x = make(ctx, 1, "x");
    for (int step = 0; step < 5; ++step) {
      for (int part = 0; part < parts; ++part) update(ctx, "add", x, 1, 100 / parts);
      update(ctx, "scale", x, 3, 0);
    }
  };
  for (const int parts : {2, 50}) {
    expect_same(compare<int>(run, 1, parts), 11, 5UL * static_cast<unsigned>(parts - 1));
    expect_same(compare<int>(run, parts, 1), 11, 5UL * static_cast<unsigned>(parts - 1));
  }
}

TEST(structure, unnamed_data_that_start_alike_are_told_apart_by_what_follows) {
  const auto run = [](const context& ctx, bool reversed) {
    const std::vector<number> data{make(ctx, 0), make(ctx, 0), make(ctx, 0), make(ctx, 0)};
    for (int step = 0; step < 3; ++step) {
      for (std::size_t i = 0; i < 4; ++i)
        update(ctx, "", data[i], 2, static_cast<long>(reversed ? 100 * (4 - i) + 1 : 100 * (i + 1) + 1));
    }
  };
  expect_same(compare<bool>(run, false, true), 16);
}

TEST(structure, one_buffer_may_stand_for_many_temporaries) {
  const auto run = [](const context& ctx, bool hoisted) {
    const number x = make(ctx, 1);
    const number kept = ctx.logical_data(x.shape());
    for (int step = 0; step < 30; ++step) {
      const number scratch = hoisted ? kept : ctx.logical_data(x.shape());
      derive(ctx, "", scratch, x);
      derive(ctx, "", x, scratch, 1000);
    }
  };
  expect_same(compare<bool>(run, false, true), 61);
  expect_same(compare<bool>(run, true, false), 61);
}

TEST(structure, a_fault_that_mimics_the_next_value_is_found_where_it_is) {
  const auto run = [](const context& ctx, int wrong) {
    const number x = make(ctx, 0, "x");
    for (int step = 0; step < 30; ++step) update(ctx, "count", x, 1, step == wrong ? 2 : 1);
  };
  expect_cause(compare<int>(run, -1, 11), {"wrote different values from inputs that agreed", "launch 11\n"});
}

TEST(structure, independent_causes_are_all_named_and_the_earliest_leads) {
  const auto run = [](const context& ctx, int error) {
    const number x = make(ctx, 0, "x");
    const number y = make(ctx, 0, "y");
    for (int step = 0; step < 9; ++step) {
      update(ctx, "late", x, 3, 1 + (step == 6 ? error : 0));
      update(ctx, "early", y, 5, 1 + (step == 2 ? error : 0));
    }
  };
  const inspection_result result = compare<int>(run, 0, 1);
  expect_cause(result, {"\"early\"", "launch 2\n"});
  expect_phrases(result.report, {"also: task \"late\"", "8 more records differed downstream",
                                 "10 matched, 10 different, 0 uncompared"});
}

TEST(structure, runs_much_longer_than_the_windows_stay_aligned) {
  const auto run = [](const context& ctx, int wrong) {
    const number x = make(ctx, 1, "x");
    for (int step = 0; step < 70'000; ++step) {
      if (wrong >= 0 && step % 1000 == 0) update(ctx, "added", x, 1, 0);
      update(ctx, "step", x, 3, step == wrong ? 2 : 1);
    }
  };
  const inspection_result result = compare<int>(run, -1, 69'500);
  expect_cause(result, {"\"step\"", "launch 69500\n"});
  EXPECT_EQ(result.different, 500U);
}

TEST(structure, contexts_on_several_threads_share_a_dump) {
  const auto run = [](const options& chosen) {
    std::vector<std::jthread> threads;
    for (const char* name : {"a", "b", "c"}) {
      threads.emplace_back([&chosen, name] {
        const context ctx(chosen);
        const number x = make(ctx, *name, name);
        ctx.repeat_n(200, [&] { update(ctx, "", x, 3, 1); });
      });
    }
  };
  expect_same(inspected_runs({.backend = backend::cpu, .inspect = {.only_hash = true}}).compare(run, run), 603);
}

TEST(structure, nothing_compared_is_no_pass) {
  const inspection_result result = compare([](const context&) {}, [](const context&) {});
  EXPECT_EQ(result.verdict, verdict::inconclusive);
  expect_phrases(result.report, {"nothing was compared", "INCONCLUSIVE: 0 matched"});
}

TEST(structure, a_live_context_keeps_its_folder_and_its_session) {
  const inspected_runs runs({});
  const context dumping(options{.inspect = {.dump = true, .directory = runs.path_of("dump")}});
  expect_error<setting_error>({"another context is using"}, [&] {
    context(options{.inspect = {.compare = true, .directory = runs.path_of("dump")}});
  });
  expect_error<usage_error>({"Finalize it first"}, [] { finish_inspection(); });
  make(dumping, 1);
  dumping.finalize();
  EXPECT_EQ(finish_inspection().recorded, 1U);
}

}  // namespace sluice::test::structure_test
