// What to_dot shows.
#include <map>
#include <regex>
#include <set>
#include <string>
#include <utility>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/steps.hpp"

using namespace sluice;
using namespace sluice::test;
using std::size_t;

namespace {

using edge_set = std::set<std::pair<std::string, std::string>>;

options drawn(options chosen, const observation_options& how = {.draws = true}) {
  chosen.observe = how;
  return chosen;
}

/// By the first word of each node's label.
edge_set edges_in(const std::string& dot) {
  const std::regex node(R"re((\w+) \[label="(\w+))re");
  const std::regex edge(R"((\w+) -> (\w+))");
  std::map<std::string, std::string> words;
  for (std::sregex_iterator each(dot.begin(), dot.end(), node), end; each != end; ++each)
    words[(*each)[1]] = (*each)[2];
  edge_set edges;
  for (std::sregex_iterator each(dot.begin(), dot.end(), edge), end; each != end; ++each) {
    edges.emplace(words.at((*each)[1]), words.at((*each)[2]));
  }
  return edges;
}

void draw_write(const context& ctx, const char* name, const number& x) {
  ctx.parallel_for(box(1), x.write()).set_symbol(name)->*[] __device__(size_t, auto x) { *x = 1; };
}

void draw_read(const context& ctx, const char* name, const number& x) {
  ctx.host_launch(x.read()).set_symbol(name)->*[](auto /*x*/) {};
}

}  // namespace

SLUICE_SUITE(drawings);

SLUICE_TEST(drawings, have_an_edge_for_each_dependency) {
  const context ctx(drawn(chosen));
  const number x = unwritten_number(ctx).set_symbol("x");
  draw_write(ctx, "a", x);
  draw_read(ctx, "b", x);
  draw_read(ctx, "c", x);
  draw_write(ctx, "d", x);
  ctx.finalize();
  EXPECT_EQ(edges_in(ctx.to_dot()), (edge_set{{"a", "b"}, {"a", "c"}, {"b", "d"}, {"c", "d"}}));
  expect_phrases(ctx.to_dot(), {"x: read", "x: write", "drawings.cu:"});
}

SLUICE_TEST(drawings, show_that_either_case_or_none_may_have_written) {
  const context ctx(drawn(chosen));
  const number flag = unwritten_number(ctx).set_symbol("flag");
  const number x = unwritten_number(ctx);
  draw_write(ctx, "raise", flag);
  draw_write(ctx, "old", x);
  ctx.switch_case(flag, [&] { draw_write(ctx, "zero", x); }, [&] { draw_write(ctx, "one", x); });
  draw_read(ctx, "after", x);
  EXPECT_EQ(edges_in(ctx.to_dot()), (edge_set{{"raise", "flag"},
                                              {"flag", "zero"},
                                              {"flag", "one"},
                                              {"old", "zero"},
                                              {"old", "one"},
                                              {"old", "after"},
                                              {"zero", "after"},
                                              {"one", "after"}}));
  expect_phrases(ctx.to_dot(), {"switch_case at ", "case 0", "case 1"});
}

SLUICE_TEST(drawings, show_a_graph_once_and_leave_out_what_was_discarded) {
  const context ctx(drawn(chosen));
  const number x = unwritten_number(ctx);
  const graph step = ctx.record([&] { draw_write(ctx, "kept", x); });
  {
    const graph_capture abandoned{ctx};
    draw_write(ctx, "discarded", x);
  }
  step.launch();
  draw_read(ctx, "after", x);
  EXPECT_EQ(edges_in(ctx.to_dot()), (edge_set{{"launch", "after"}}));
  expect_phrases(ctx.to_dot(), {"record at ", "kept"});
  EXPECT_EQ(ctx.to_dot().find("discarded"), std::string::npos);
}

SLUICE_TEST(drawings, collapse_clusters_below_the_maximum_depth) {
  const auto edges_at = [&](int depth) {
    const context ctx(drawn(chosen, {.draws = true, .dot_max_depth = depth}));
    const number x = unwritten_number(ctx);
    draw_write(ctx, "first", x);
    section outer = ctx.dot_section("outer");
    draw_write(ctx, "middle", x);
    ctx.repeat_n(2, [&] {
      const section inner = ctx.dot_section("inner");
      draw_write(ctx, "deep", x);
    });
    outer.end();
    draw_read(ctx, "last", x);
    return edges_in(ctx.to_dot());
  };
  EXPECT_EQ(edges_at(0), (edge_set{{"first", "outer"}, {"outer", "last"}}));
  EXPECT_EQ(edges_at(1), (edge_set{{"first", "middle"}, {"middle", "repeat_n"}, {"repeat_n", "last"}}));
  EXPECT_EQ(edges_at(2), (edge_set{{"first", "middle"}, {"middle", "inner"}, {"inner", "last"}}));
  EXPECT_EQ(edges_at(3), (edge_set{{"first", "middle"}, {"middle", "deep"}, {"deep", "last"}}));
}

SLUICE_TEST(drawings, may_show_transfers_and_timings) {
  const context ctx(drawn(chosen, {.draws = true, .dot_transfers = true, .dot_timings = true}));
  const number x = unwritten_number(ctx).set_symbol("x");
  ctx.repeat_n(25, [&] { draw_write(ctx, "make", x); });
  draw_read(ctx, "use", x);
  ctx.finalize();
  expect_phrases(ctx.to_dot(), {"s in 25 runs"});
  edge_set expected{{"make", "use"}};
  if (has_device_memory(chosen)) expected.insert({{"make", "copy"}, {"copy", "use"}});
  EXPECT_EQ(edges_in(ctx.to_dot()), expected);
}

SLUICE_TEST(drawings, must_be_asked_for) {
  expect_error<usage_error>({"to_dot at ", ".draws = true"}, [&] { static_cast<void>(context(chosen).to_dot()); });
}

SLUICE_TEST(drawings, take_colours_and_may_hide_data) {
  const context ctx(drawn(chosen, {.draws = true, .dot_color_by_device = true, .dot_hide_data = true}));
  const number x = unwritten_number(ctx).set_symbol("secret");
  ctx.dot_color("red\"]");
  draw_write(ctx, "make", x);
  ctx.dot_color("");
  multiply_add(ctx, x, 1, 1, exec_place::device(ctx.device_count() - 1));
  const std::string text = ctx.to_dot();
  expect_phrases(text, {R"(fillcolor="red\"]")"});
  EXPECT_EQ(text.find("#fde0b5") != std::string::npos, ctx.device_count() == 2) << text;
  EXPECT_EQ(text.find("secret"), std::string::npos) << text;
}
