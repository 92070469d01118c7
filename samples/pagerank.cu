// PageRank of a generated web, iterated until it settles, and checked against its defining equation.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <sluice/sluice.hpp>
#include <vector>

using namespace sluice;

namespace {

constexpr size_t pages = 20'000;
constexpr double damping = 0.85;

/// The links into page i come from `sources[starts[i]]` to `sources[starts[i + 1] - 1]`.
struct web {
  std::vector<size_t> starts{0};
  std::vector<size_t> sources;
  std::vector<double> links_out = std::vector<double>(pages);
};

web generate_web() {
  web made;
  std::minstd_rand random(1);
  for (size_t page = 0; page < pages; ++page) {
    for (size_t link = 0; link < 3 + 2000 / (page + 10); ++link)
      made.links_out[made.sources.emplace_back(random() % pages)] += 1;
    made.starts.push_back(made.sources.size());
  }
  return made;
}

std::vector<double> page_rank(const web& links) {
  const context ctx;
  const auto starts = ctx.logical_data(links.starts).set_symbol("starts");
  const auto sources = ctx.logical_data(links.sources).set_symbol("sources");
  const auto links_out = ctx.logical_data(links.links_out).set_symbol("links out");
  const auto rank = ctx.logical_data(shape_of<slice<double>>(pages), 1.0 / pages).set_symbol("rank");
  const auto change = ctx.logical_data(shape_of<scalar_view<double>>(), 1.0).set_symbol("change");
  const reducer::sum<double> sum;

  const auto is_moving = ctx.condition(change.read())->*[] __device__(auto change) { return *change > 1e-12; };
  ctx.while_loop(is_moving, [&] {
    const auto share = ctx.logical_data(rank.shape()).set_symbol("share");
    const auto stranded = ctx.logical_data(change.shape()).set_symbol("stranded");
    // A page without links shares its rank with all.
    ctx.parallel_for(rank.shape(), rank.read(), links_out.read(), share.write(), stranded.reduce(sum))
            .set_symbol("divide")
            ->*[] __device__(size_t i, auto rank, auto out, auto share, double& stranded) {
                  share(i) = out(i) > 0 ? rank(i) / out(i) : 0;
                  stranded += out(i) > 0 ? 0 : rank(i);
                };
    ctx.parallel_for(rank.shape(), starts.read(), sources.read(), share.read(), stranded.read(), rank.rw(),
                     change.reduce(sum))
            .set_symbol("collect")
            ->*[]
        __device__(size_t i, auto starts, auto sources, auto share, auto stranded, auto rank, double& change) {
          double received = *stranded / pages;
          for (size_t link = starts(i); link < starts(i + 1); ++link) received += share(sources(link));
          const double next = (1 - damping) / pages + damping * received;
          change += fabs(next - rank(i));
          rank(i) = next;
        };
  });
  return ctx.wait(rank);
}

double defect_of(const std::vector<double>& rank, const web& links) {
  double stranded = 0;
  for (size_t i = 0; i < pages; ++i) stranded += links.links_out[i] == 0 ? rank[i] : 0;
  double defect = 0;
  for (size_t i = 0; i < pages; ++i) {
    double received = stranded / pages;
    for (size_t link = links.starts[i]; link < links.starts[i + 1]; ++link) {
      received += rank[links.sources[link]] / links.links_out[links.sources[link]];
    }
    defect += std::abs((1 - damping) / pages + damping * received - rank[i]);
  }
  return defect;
}

}  // namespace

int main() try {
  const web links = generate_web();
  const std::vector<double> rank = page_rank(links);
  const auto best = std::ranges::max_element(rank);
  const double defect = defect_of(rank, links);
  std::printf("%zu pages, %zu links\nbest: page %td, rank %.6f\ndefect: %.1e\n", pages, links.sources.size(),
              best - rank.begin(), *best, defect);
  return defect < 1e-11 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
