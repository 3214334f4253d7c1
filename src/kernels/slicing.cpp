#include "kernels/slicing.h"

#include "kernels/cast.h"
#include "kernels/strided.h"

namespace skerry::kernels {

Tensor slice(const Tensor &input, ArrayRef<int64_t> begin, ArrayRef<int64_t> shape,
             ArrayRef<int64_t> steps) {
  Layout layout = Layout::at(input.shape(), begin);
  for (auto [stride, step, size] : llvm::zip(layout.strides, steps, shape))
    stride *= size > 1 ? step : 1; // an unused step may be any number
  return readBox(input, shape, layout);
}

Tensor broadcastTo(const Tensor &input, ArrayRef<int64_t> shape) {
  if (input.count() == elementCount(shape))
    return input.reshaped(shape);
  if (input.count() == 1)
    return Tensor::filled(shape, input);
  Layout layout{0, Ints(shape.size() - input.rank(), 0)};
  for (auto [size, stride] : llvm::zip(input.shape(), stridesOf(input.shape())))
    layout.strides.push_back(size == 1 ? 0 : stride);
  return readBox(input, shape, layout);
}

Tensor tile(const Tensor &input, ArrayRef<int64_t> multiples) {
  Shape spread, repeated, shape;
  for (auto [size, multiple] : llvm::zip(input.shape(), multiples)) {
    spread.append({1, size});
    repeated.append({multiple, size});
    shape.push_back(multiple * size);
  }
  return broadcastTo(input.reshaped(spread), repeated).reshaped(shape);
}

Tensor reverse(const Tensor &input, ArrayRef<int64_t> axes) {
  Ints begin(input.rank(), 0), steps(input.rank(), 1);
  for (int64_t axis : axes) {
    begin[axis] = input.shape()[axis] - 1;
    steps[axis] = -1;
  }
  return slice(input, begin, input.shape(), steps);
}

Tensor concatenate(ArrayRef<Tensor> parts, int64_t axis) {
  Shape shape(parts.front().shape());
  for (const Tensor &part : parts.drop_front())
    shape[axis] += part.shape()[axis];
  return Tensor::create(parts.front().dtype(), shape, [&](char *target) {
    Ints corner(shape.size(), 0);
    for (const Tensor &part : parts) {
      writeBox(part, target, shape, corner);
      corner[axis] += part.shape()[axis];
    }
  });
}

Tensor pad(const Tensor &input, ArrayRef<int64_t> corner, ArrayRef<int64_t> shape,
           const Tensor &filler) {
  return Tensor::create(input.dtype(), shape, [&](char *target) {
    Tensor background = Tensor::filled(shape, filler);
    background.storage()->read(0, {target, background.byteSize()});
    writeBox(input, target, shape, corner);
  });
}

std::optional<Tensor> gather(const Tensor &input, int64_t axis, ArrayRef<int64_t> indices) {
  int64_t size = input.shape()[axis];
  if (llvm::any_of(indices, [&](int64_t index) { return index < 0 || index >= size; }))
    return std::nullopt;
  Shape shape(input.shape());
  shape[axis] = std::ssize(indices);
  int64_t outer = elementCount(input.shape().take_front(axis));
  size_t run = elementCount(input.shape().drop_front(axis + 1)) * sizeOf(input.dtype());
  return Tensor::create(input.dtype(), shape, [&](char *target) {
    const char *source = input.bytes().begin();
    for (int64_t block = 0; block < outer && run && !indices.empty(); ++block)
      for (int64_t index : indices)
        target = std::copy_n(source + (block * size + index) * run, run, target);
  });
}

Tensor select(const Tensor &condition, const Tensor &ifTrue, const Tensor &ifFalse) {
  size_t size = sizeOf(ifTrue.dtype());
  return Tensor::create(ifTrue.dtype(), ifTrue.shape(), [&](char *target) {
    const char *sources[] = {ifFalse.bytes().begin(), ifTrue.bytes().begin()};
    for (auto [i, chosen] : llvm::enumerate(condition.bytes()))
      std::copy_n(sources[chosen != 0] + i * size, size, target + i * size);
  });
}

Tensor replaceRows(const Tensor &target, ArrayRef<int64_t> rows, const Tensor &updates) {
  size_t run = target.shape().back() * sizeOf(target.dtype());
  return Tensor::create(target.dtype(), target.shape(), [&](char *bytes) {
    llvm::copy(target.bytes(), bytes);
    const char *source = updates.bytes().begin();
    for (auto [index, row] : llvm::enumerate(rows))
      if (row >= 0)
        std::copy_n(source + index * run, run, bytes + row * run);
  });
}

Tensor replaceBox(const Tensor &target, ArrayRef<int64_t> corner, const Tensor &part) {
  return Tensor::create(target.dtype(), target.shape(), [&](char *bytes) {
    llvm::copy(target.bytes(), bytes);
    writeBox(part, bytes, target.shape(), corner);
  });
}

std::optional<Ints> flattenIndices(const Tensor &indices, ArrayRef<int64_t> shape) {
  Ints coordinates = toInts(indices), positions(elementCount(indices.shape().drop_back()), 0);
  const int64_t *next = coordinates.begin();
  for (int64_t &position : positions) {
    for (int64_t size : shape) {
      if (*next < 0 || *next >= size)
        return std::nullopt;
      position = position * size + *next++;
    }
  }
  return positions;
}

} // namespace skerry::kernels
