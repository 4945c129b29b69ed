// Taking even and odd elements apart again and again needs n log n shuffles of two vectors, where picking each part
// straight from all vectors needs n².
#include "compiler/simd/record_shuffles.h"

#include "compiler/common/ir.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>

using namespace llvm;

namespace weftc {
namespace {

/// A vector of `lanes` elements as blocks of `length`, each of which is transposed by itself.
struct Blocks {
  unsigned lanes, length;

  Blocks(unsigned lanes, const Value *vector, bool inBlocks) : lanes(lanes), length(lanes) {
    unsigned bits = vector->getType()->getScalarSizeInBits();
    if (inBlocks && bits >= 32) length = std::min(lanes, 128 / bits);
  }

  /// For a shuffle of two vectors that does to each pair of blocks what `pattern` does to the first.
  SmallVector<int> repeat(ArrayRef<int> pattern) const {
    return map_to_vector(seq(lanes), [&](unsigned lane) -> int {
      unsigned source = pattern[lane % length];
      return source / length * lanes + lane / length * length + source % length;
    });
  }

  /// The place in memory of an element of the `count` vectors, once each block has the records of its own lanes.
  int place(unsigned vector, unsigned lane, unsigned count) const {
    return static_cast<int>((lane / length * count + vector) * length + lane % length);
  }
};

/// Keeps the code generator from folding the shuffles before with those after. Only floating-point values take a fence,
/// so `type` has elements of 32 or 64 bits.
Value *fenced(IRBuilderBase &builder, Value *vector, Type *type) {
  Type *reals = type->getWithNewType(type->getScalarSizeInBits() == 32 ? builder.getFloatTy() : builder.getDoubleTy());
  return builder.CreateBitCast(builder.CreateArithmeticFence(builder.CreateBitCast(vector, reals), reals), type);
}

} // namespace

SmallVector<Value *, 4> splitRecords(IRBuilderBase &builder, Value *records, unsigned count, bool inBlocks) {
  unsigned lanes = lengthOf(records) / count;
  Blocks blocks(lanes, records, inBlocks);
  if (isPowerOf2_32(count) && count > blocks.length && blocks.length > 1) {
    // One square at a time takes fewer shuffles, and fewer registers.
    SmallVector<Value *, 4> parts;
    for (unsigned first = 0; first < count; first += blocks.length) {
      auto places = map_to_vector(seq(lanes * blocks.length), [&](unsigned index) -> int {
        return index / blocks.length * count + first + index % blocks.length;
      });
      append_range(parts, splitRecords(builder, builder.CreateShuffleVector(records, places), blocks.length, inBlocks));
    }
    return parts;
  }
  auto vectors = map_to_vector<4>(seq(count), [&](unsigned index) {
    return builder.CreateShuffleVector(records, map_to_vector(seq(lanes), [&](unsigned lane) -> int {
                                         return isPowerOf2_32(count) ? blocks.place(index, lane, count)
                                                                     : lane * count + index;
                                       }));
  });
  for (unsigned done = 1; isPowerOf2_32(count) && done < count; done *= 2) {
    SmallVector<Value *, 4> next;
    for (unsigned parity : {0, 1})
      for (unsigned pair = 0; pair < count; pair += 2)
        next.push_back(builder.CreateShuffleVector(vectors[pair], vectors[pair + 1],
                                                   blocks.repeat(createStrideMask(parity, 2, blocks.length))));
    vectors = std::move(next);
  }
  return vectors;
}

Value *partOfRecords(IRBuilderBase &builder, Value *records, unsigned part, unsigned count) {
  const unsigned length = lengthOf(records), lanes = length / count;
  if (count != 3 || lanes != 4 || !records->getType()->isIntOrIntVectorTy(8))
    return builder.CreateShuffleVector(records, createStrideMask(part, count, lanes));
  // Four bytes are too few for a load that interleaves, and LLVM would move them one by one. A table lookup does it.
  Value *table = builder.CreateShuffleVector(records, createSequentialMask(0, length, 16 - length));
  SmallVector<int, 16> places(16, 16);
  for (size_t lane = 0; lane < lanes; ++lane) places[4 * lane] = static_cast<int>(lane * count + part);
  Value *spread = builder.CreateShuffleVector(table, Constant::getNullValue(table->getType()), places);
  return builder.CreateTrunc(fenced(builder, spread, FixedVectorType::get(builder.getInt32Ty(), lanes)),
                             FixedVectorType::get(builder.getInt8Ty(), lanes));
}

Value *joinRecords(IRBuilderBase &builder, ArrayRef<Value *> parts, bool inBlocks) {
  unsigned count = parts.size(), lanes = lengthOf(parts[0]);
  if (count == 1) return parts[0];
  if (!isPowerOf2_32(count))
    return builder.CreateShuffleVector(concatenateVectors(builder, parts), createInterleaveMask(lanes, count));
  Blocks blocks(lanes, parts[0], inBlocks);
  if (const unsigned length = blocks.length; count > length && length > 1) {
    auto squares = map_to_vector(seq(count / length), [&](unsigned square) {
      return joinRecords(builder, parts.slice(square * length, length), inBlocks);
    });
    auto places = map_to_vector(seq(lanes * count), [&](unsigned index) -> int {
      return (index % count / length * lanes + index / count) * length + index % length;
    });
    return builder.CreateShuffleVector(concatenateVectors(builder, squares), places);
  }
  SmallVector<int, 16> zipped = createInterleaveMask(blocks.length, 2);
  SmallVector<Value *> vectors(parts);
  for (unsigned done = 1; done < count; done *= 2) {
    SmallVector<Value *> next;
    for (unsigned index = 0; index < count / 2; index++)
      for (unsigned first : {0U, blocks.length})
        next.push_back(builder.CreateShuffleVector(vectors[index], vectors[index + count / 2],
                                                   blocks.repeat(ArrayRef(zipped).slice(first, blocks.length))));
    vectors = std::move(next);
  }
  // Folded into the shuffles within blocks, the one across blocks would be repeated for each.
  if (blocks.length < lanes && !parts[0]->getType()->isPtrOrPtrVectorTy())
    for (Value *&vector : vectors) vector = fenced(builder, vector, vector->getType());
  SmallVector<int> order(size_t{lanes} * count);
  for (unsigned index = 0; index < order.size(); index++)
    order[blocks.place(index / lanes, index % lanes, count)] = static_cast<int>(index);
  return builder.CreateShuffleVector(concatenateVectors(builder, vectors), order);
}

} // namespace weftc
