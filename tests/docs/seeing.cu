// The code that docs/seeing.md quotes.
#include <sluice/sluice.hpp>

namespace sluice::docs::seeing_page {

void smooth(const context& ctx, const logical_data<slice<double>>& x);

void group(const context& ctx, const logical_data<slice<double>>& x) {
  {
    auto grouped = ctx.dot_section("smoothing");  // Sections nest. end() ends one early.
    smooth(ctx, x);
  }
}

}  // namespace sluice::docs::seeing_page
