#pragma once

#include <algorithm>

#include "tenon/backend/cpu/product.hpp"
#include "tenon/backend/cpu/team.hpp"
#include "tenon/backend/cpu/winograd/stacks.hpp"

// Convolution by Winograd's algorithm. Each thread takes a block of tiles through all three stages
// (transform, one product for each point, transform back) in memory of its own, so that it stays in that
// core's caches.

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// The sizes that decide how a pass is blocked, and how much scratch it needs.
struct WinogradWork {
  Index points;
  Index tiles;
  Index inputs;
  Index outputs;

  [[nodiscard]] constexpr Index zeros() const { return aligned(std::max(inputs, outputs)); }
  [[nodiscard]] constexpr Index filters() const {
    return points * Stack{nullptr, inputs, outputs, true}.point_stride();
  }

  /// Enough tiles to be worth fetching the filters for, from wherever their size lets them stay.
  [[nodiscard]] constexpr Index block() const {
    return filters() > Index{2} << 20 ? 96 : filters() > Index{1} << 18 ? 48 : 24;
  }
  [[nodiscard]] constexpr Index block_floats(Index count, Index channels) const {
    return Stack::floats(points, count, channels) + Stack::floats(points, count, outputs);
  }
  /// Room for two full blocks, or for up to 32 if that is cheap. More threads than that take smaller blocks.
  [[nodiscard]] static constexpr Index room(Index block_size) {
    return std::clamp<Index>(Index{4} << 20, 2 * block_size, 32 * block_size);
  }
  [[nodiscard]] constexpr Index forward_room() const {
    return room(block_floats(std::min(block(), tiles), inputs));
  }
  [[nodiscard]] constexpr Index forward_scratch() const { return zeros() + filters() + forward_room(); }

  /// The weight gradient takes this many input channels at a time.
  [[nodiscard]] constexpr Index channel_block() const {
    return std::min<Index>(inputs, std::max<Index>(128, (Index{1} << 20) / points / outputs / 16 * 16));
  }
  [[nodiscard]] constexpr Index gradient_floats(Index channels) const {
    return Stack::floats(points, channels, outputs) + block_floats(std::min(gradient_block, tiles), channels);
  }
  [[nodiscard]] constexpr Index gradient_room() const { return room(gradient_floats(channel_block())); }
  static constexpr Index gradient_block = 64;

  [[nodiscard]] constexpr Index cycles() const {
    return points * tiles * inputs * outputs / (Index{2} * lanes);
  }
};

/// The passes for one pair of schemes. Sizes are values, so all the layers with that pair share this code.
template <class Down, class Across>
struct WinogradPasses {
  static constexpr int points = Down::scheme.points() * Across::scheme.points();
  using Data = TileTransform<DataOf<Down>, DataOf<Across>>;
  using Filter = TileTransform<FilterOf<Down>, FilterOf<Across>>;
  using Result = TileTransform<Transposed<GradientOf<Down>>, Transposed<GradientOf<Across>>>;
  using Gradient = TileTransform<GradientOf<Down>, GradientOf<Across>>;
  using Taps = TileTransform<Transposed<FilterOf<Down>>, Transposed<FilterOf<Across>>>;

  /// `turned` swaps the weights' input and output channels.
  [[gnu::noinline]] static void convolve(const Team& team, const WinogradWork& work, Tiling in,
                                         View<const float> x, KernelView<float> w, bool turned, Tiling out,
                                         View<const float> y, float* scratch, Deliver deliver) {
    const float* const zeros = scratch;
    std::fill_n(scratch, work.zeros(), 0.0F);
    // The const_cast serves prepared filters, which are only read.
    const Stack filters{w.prepared ? const_cast<float*>(w.data) : scratch + work.zeros(), work.inputs,
                        work.outputs, true};
    if (!w.prepared) transform_filters(team, w, turned, filters);
    float* const blocks = scratch + work.zeros() + work.filters();

    const Index room = work.forward_room();
    const int parts = team.parts_for(
        work.cycles(),
        std::min(work.tiles, room / work.block_floats(std::min<Index>(work.tiles, tile_rows), work.inputs)));
    Index block = std::min(work.block(), work.tiles);
    while (parts * work.block_floats(block, work.inputs) > room)
      block = std::max<Index>(block - tile_rows, tile_rows);

    team.run(parts, [&](int part) {
      const Stack data{blocks + part * work.block_floats(block, work.inputs), block, work.inputs};
      const Stack products{data.data + Stack::floats(points, block, work.inputs), block, work.outputs};
      const Range share = Range{0, work.tiles}.share(part, parts);
      const Index step = block < tile_rows ? block : share.even_block(block, tile_rows);
      for (Index first = share.begin; first < share.end; first += step) {
        const Range tiles = share.block(first, step);
        in.gather<Data>(x, tiles, zeros, data.spread(), data.row_stride());
        multiply_stacks(points, data, false, filters, products, tiles.size(), work.inputs, false,
                        {out, y, tiles, Result::out_height},
                        {in, x, share.block(tiles.end, step), Data::in_height});
        scatter(out, tiles, products, team.workspace(part), deliver);
      }
    });
  }

  /// The transpose of `convolve` with respect to the filters.
  [[gnu::noinline]] static void correlate(const Team& team, const WinogradWork& work, Tiling in,
                                          View<const float> x, Tiling out, View<const float> dy,
                                          float* scratch, Deliver deliver) {
    const float* const zeros = scratch;
    std::fill_n(scratch, work.zeros(), 0.0F);
    const Index block = std::min(WinogradWork::gradient_block, work.tiles);
    const Index room = work.gradient_room();
    Index width = work.channel_block();
    // Threads share out the tiles if each can afford sums for all the channels, and has tiles enough to be
    // worth them. Otherwise they share out the channels.
    const bool by_tiles = width == work.inputs && (work.tiles >= work.inputs || work.inputs < 32);
    const int parts =
        team.parts_for(work.cycles(), by_tiles ? std::min(work.tiles, room / work.gradient_floats(width))
                                               : std::min(work.inputs / 16, room / work.gradient_floats(16)));
    while (parts * work.gradient_floats(width) > room) width = (width - 1) / 16 * 16;

    const auto sums_of = [&](Index part) {
      return Stack{scratch + work.zeros() + part * work.gradient_floats(width), width, work.outputs};
    };
    const auto accumulate = [&](int part, Range channels, Range share) {
      const Stack data{sums_of(part).data + Stack::floats(points, width, work.outputs), block, width};
      const Stack slopes{data.data + Stack::floats(points, block, width), block, work.outputs, true};
      const Index step = share.even_block(block);
      for (Index first = share.begin; first < share.end; first += step) {
        const Range tiles = share.block(first, step);
        const Range next = share.block(tiles.end, step);
        const View<const float> inputs = x.columns(channels.begin, channels.size());
        in.gather<Data>(inputs, tiles, zeros, data.spread(), data.row_stride());
        out.gather<Gradient>(dy, tiles, zeros, slopes.spread(), slopes.row_stride());
        multiply_stacks(points, data, true, slopes, sums_of(part), channels.size(), tiles.size(),
                        first > share.begin, {in, inputs, next, Data::in_height},
                        {out, dy, next, Gradient::in_height});
      }
    };

    const Range all_channels{0, work.inputs};
    const Range all_tiles{0, work.tiles};
    if (by_tiles)
      team.run(parts, [&](int part) { accumulate(part, all_channels, all_tiles.share(part, parts)); });
    team.run(parts, [&](int part) {
      const Range share = all_channels.share(part, parts, by_tiles ? 1 : 16);
      const Index step = by_tiles ? work.inputs : share.even_block(width, 16);
      for (Index first = share.begin; first < share.end; first += step) {
        const Range channels = share.block(first, step);
        const Stack sums = sums_of(part);
        if (!by_tiles) accumulate(part, channels, all_tiles);
        for (Index channel = channels.begin; channel < channels.end; ++channel) {
          const Index row = by_tiles ? channel : channel - first;
          for (int other = 0; by_tiles && other < parts; ++other) {
            if (other != part) add_row(sums_of(other), sums, row);
          }
          deliver_taps(sums, row, channel, work.inputs, team.workspace(part), deliver);
        }
      }
    });
  }

  [[gnu::noinline]] static void transform_filters(const Team& team, View<const float> w, bool turned,
                                                  Stack filters) {
    constexpr int taps = Filter::Sources::size;
    constexpr Index strip = 64;
    const int parts = team.parts_for(filters.rows * filters.cols * points / 4, filters.rows);
    team.run(parts, [&](int part) {
      const Range share = Range{0, filters.rows}.share(part, parts, turned ? 16 : 1);
      for (Index row = share.begin; !turned && row < share.end; ++row) {
        Filter::apply(Filter::spaced(&w(row, 0), filters.rows * w.stride), filters.cols, filters.spread(row));
      }
      for (Index col = 0; turned && col < filters.cols; col += panel_cols) {
        const Range cols = Range{0, filters.cols}.block(col, panel_cols);
        for (Index first = share.begin; first < share.end; first += strip) {
          const Range rows = share.block(first, strip);
          const Panels upright{team.workspace(part), taps * strip, cols.size()};
          const View<float> panel = upright.at(0);
          for (int tap = 0; tap < taps; ++tap)
            pack_columns(part_of(w.slice(tap * filters.cols, filters.cols), cols, rows), upright,
                         tap * strip);
          for (Index i = 0; i < rows.size(); ++i) {
            Filter::apply(Filter::spaced(&panel(i, 0), strip * panel.stride), panel.cols,
                          filters.spread(first + i, col));
          }
        }
      }
    });
  }

 private:
  /// The workspace holds one tile of results, up to this many channels of it.
  static constexpr Index result_cols = 1024;
  static constexpr Index result_stride = result_cols + 16;

  static void scatter(const Tiling& out, Range tiles, Stack products, float* workspace, Deliver deliver) {
    for (Index tile = tiles.begin; tile < tiles.end; ++tile) {
      const Pixel corner = out.corner(tile);
      const Index pixels = std::min(Result::out_width, out.width - corner.x);
      for (Index col = 0; col < products.cols; col += result_cols) {
        const Range cols = Range{0, products.cols}.block(col, result_cols);
        Result::apply(Result::spaced(products.at(0, tile - tiles.begin, col), products.point_stride()),
                      round_up(cols.size(), lanes), {workspace, result_stride});
        for (int i = 0; i < std::min(Result::out_height, out.height - corner.y); ++i) {
          const Index row = corner.row(out.height, out.width) + Index{i} * out.width;
          deliver(
              {row, row + pixels}, cols,
              {workspace + Index{i} * Result::out_width * result_stride, pixels, cols.size(), result_stride});
        }
      }
    }
  }

  static void add_row(Stack from, Stack to, Index row) {
    const View<float> more{from.at(0, row), points, round_up(from.cols, lanes), from.point_stride()};
    const View<float> total{to.at(0, row), points, more.cols, to.point_stride()};
    sweep({0, points}, {0, more.cols},
          [&](auto at) TENON_INLINE { at.store(total, at.load(total) + at.load(more)); });
  }

  static void deliver_taps(Stack sums, Index row, Index channel, Index channels, float* workspace,
                           Deliver deliver) {
    for (Index col = 0; col < sums.cols; col += result_cols) {
      const Range cols = Range{0, sums.cols}.block(col, result_cols);
      Taps::apply(Taps::spaced(sums.at(0, row, col), sums.point_stride()), round_up(cols.size(), lanes),
                  {workspace, result_stride});
      for (Index tap = 0; tap < Filter::Sources::size; ++tap) {
        deliver({tap * channels + channel, tap * channels + channel + 1}, cols,
                {workspace + tap * result_stride, 1, cols.size()});
      }
    }
  }
};

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
