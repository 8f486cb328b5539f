// Every threshold that shapes a plan. Sizes in bytes come from the machine's caches, and not from
// here.
#pragma once

#include "runtime/base.h"

namespace ukrt {

// In bytes. L2 is one core's share.
struct Caches {
  Index l1, l2, l3;
  Index lhs_buffer = 8 << 20;  // a converted lhs is read from L3 or memory, so no cache sets this
};

namespace {

// What is assumed of the other levels, given an L2.
constexpr Caches usual_caches(Index l2) { return {32 << 10, l2, 4 * l2}; }

// ---- Which kernel ----

// Up to this many columns, a tile whose vectors lie across them would be mostly padding.
constexpr Index kFewColumns = 4;
// What decides between dot products and outer products, and whether to run transposed. The unit is
// the time of one vector multiply-add.
constexpr float kLoadCost = 0.14F;         // a word that too few multiply-adds use to hide its load
constexpr float kStoreCost = 2;            // a vector of outputs
constexpr float kRowCost = 6;              // a row's share of starting and ending its strip
constexpr float kLaneSumCost = 4;          // adding up the lanes of a dot product
constexpr float kWideningDotCost = 1.15F;  // a step of one that must widen both its operands
constexpr float kHalfVectorCost = 0.75F;  // half a vector of columns, which takes two steps at once
constexpr float kInterleaveCost = 2;      // a vector of a row-major rhs, if a step is several rows
constexpr float kTransposeCost = 0.5F;    // a word of an operand's copy
constexpr float kCopyCallCost = 350;      // starting that copy
constexpr float kSubWordFactor = 2;       // times both, if it must take the words apart
constexpr float kScatterCost = 0.8F;      // an output whose row is not contiguous
constexpr float kScatterRowCost = 80;     // and that row's share of planning their copy
// So few elements are sooner copied one at a time than planned for.
constexpr Index kFewElements = 256;
// A matrix unit takes 16 rows in the time that vectors take 2, but only whole squares of 16 steps
// by 16 columns, and it takes about 300 cycles to start and to drain.
constexpr Index kMatrixSide = 16;
constexpr float kMatrixRowsCost = 2;
constexpr float kMatrixStartCost = 600;
// A product runs transposed only if that looks this much quicker, since the costs are rough.
constexpr float kTransposedMargin = 1.1F;

// ---- How many rows ----

// Up to this many rows, the loads of rhs take longer than its multiply-adds.
constexpr Index kReadBoundRows = 2;
// Up to this many are one register block, which reads the rhs once, so no cache need hold it.
constexpr Index kOneBlockRows = 6;
// Up to this many read a plain rhs so few times that each read may be a slow one.
constexpr Index kFewRows = 24;
// Up to this many, visiting the output more often costs less than reading the rhs across its rows.
constexpr Index kShallowRows = 48;
// Beyond these, packing a plain rhs once beats interleaving it for each strip, or even just reading
// it.
constexpr Index kRowsToInterleaveOnce = 12;
constexpr Index kRowsToPack = 128;
// Beyond this many, widening a packed rhs once beats widening it for each strip.
constexpr Index kRowsToWidenOnce = 36;
// A row-major lhs is taken few enough rows at a time to stay in L3 for the next block of columns.
constexpr Index kMostBlockRows = 1152;

// A column-major lhs is copied into rows if more columns than this will read it, or if it may come
// from beyond L3, where no prefetcher would follow so many streams.
constexpr Index kColumnsToCopyFor = 256;
constexpr Index kMostStridedWords = 1 << 20;

// ---- How deep and wide ----

// The rhs block grows by this much for each row that will use it. A small one arrives in L2 while
// the prefetchers still run ahead of the first strip.
constexpr Index kRhsBytesPerRow = 2048;
// Blocks of K begin on a pair of cache lines of the lhs, which the hardware fetches together.
constexpr Index kDepthGranuleBytes = 2 * kCacheLine;
// Rows of a plain rhs that one strip reads side by side: as many streams as a prefetcher follows.
// Several strips, or a copy, take more, so as to visit the output less.
constexpr Index kStreamSteps = 32;
constexpr Index kShallowSteps = 64;
constexpr Index kCopiedSteps = 256;
// Rows that are a multiple of this apart share one set of L1, on every CPU with 4 KiB pages.
constexpr Index kL1WayBytes = 4096;
// Dot products keep this many rows and columns in L1 together.
constexpr Index kDotLines = 16;
// The most terms in one chain of float additions, whose error grows with its length. Each block of
// K is summed from zero.
constexpr Index kLongestChain = 1024;
// The row of ones that sums columns, for a zero point.
constexpr Index kOnesBytes = 4096;

// ---- Prefetching ----

// Far enough to hide L3's latency behind a strip's multiply-adds.
constexpr Index kStepsAhead = 16;
// The next rhs block is fetched during this many last rows: slowly enough for memory to keep up.
constexpr Index kRhsFetchRows = 128;

// ---- Shortcuts and threads ----

// Up to these sizes of an mmt4d, a call for each tile beats blocks of several. And up to this
// depth, a call costs a tenth of a strip or more.
constexpr Index kFewTiles = 4;
constexpr Index kFewSteps = 64;
// Multiply-adds in a matmul that is too small for a second thread, and whose rhs L2 holds with
// ease.
constexpr Index kSmallProduct = 1 << 21;
// The same for the bytes of packed weights, if one block of rows reads them.
constexpr Index kSmallWeightBytes = 512 << 10;
// Under this many columns, a tall lhs repays a plan that may transpose the product: a column-major
// one does from about this many words for each column.
constexpr Index kThinColumns = 16;
constexpr Index kThinWords = 1024;
// What such a matmul may copy to the stack.
constexpr Index kStackBytes = 8192;
// The least work for a thread, in vector multiply-adds: about ten microseconds, several times the
// cost of handing it over. Waking a thread takes about as long as kPartsPerWake of those.
constexpr float kWorkPerPart = 65536;
constexpr float kPartsPerWake = 8;
// Reading a vector of rhs, or packing one, takes as long as this many rows' multiply-adds.
constexpr float kReadCost = 4;
constexpr float kPackCost = 16;
// Fetching a row or column of input from another cache takes about as long as this many outputs.
constexpr float kFetchCost = 8;
// With more parts than threads, fast threads take over from slow ones. But each part fetches its
// own inputs, so they are added only while that costs little.
constexpr Index kMostPartsPerThread = 8;
constexpr float kMostExtraCost = 1.03F;

}  // namespace
}  // namespace ukrt
