// Taking even and odd elements apart again and again needs n log n shuffles of two vectors, where picking each part
// straight from all vectors needs n².
#include "compiler/simd/record_shuffles.h"

#include "compiler/common/ir.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>

using namespace llvm;

namespace weftc {

SmallVector<Value *, 4> splitRecords(IRBuilderBase &builder, Value *records, unsigned count) {
  unsigned lanes = lengthOf(records) / count;
  auto vectors = map_to_vector<4>(seq(count), [&](unsigned index) {
    return builder.CreateShuffleVector(records, isPowerOf2_32(count) ? createSequentialMask(index * lanes, lanes, 0)
                                                                     : createStrideMask(index, count, lanes));
  });
  for (unsigned done = 1; isPowerOf2_32(count) && done < count; done *= 2) {
    SmallVector<Value *, 4> next;
    for (unsigned parity : {0, 1})
      for (unsigned pair = 0; pair < count; pair += 2)
        next.push_back(
            builder.CreateShuffleVector(vectors[pair], vectors[pair + 1], createStrideMask(parity, 2, lanes)));
    vectors = std::move(next);
  }
  return vectors;
}

Value *joinRecords(IRBuilderBase &builder, ArrayRef<Value *> parts) {
  unsigned count = parts.size(), lanes = lengthOf(parts[0]);
  if (count == 1) return parts[0];
  if (!isPowerOf2_32(count))
    return builder.CreateShuffleVector(concatenateVectors(builder, parts), createInterleaveMask(lanes, count));
  SmallVector<int, 16> zipped = createInterleaveMask(lanes, 2);
  SmallVector<Value *> vectors(parts);
  for (unsigned done = 1; done < count; done *= 2) {
    SmallVector<Value *> next;
    for (unsigned index = 0; index < count / 2; index++)
      for (unsigned first : {0U, lanes})
        next.push_back(builder.CreateShuffleVector(vectors[index], vectors[index + count / 2],
                                                   ArrayRef(zipped).slice(first, lanes)));
    vectors = std::move(next);
  }
  return concatenateVectors(builder, vectors);
}

} // namespace weftc
