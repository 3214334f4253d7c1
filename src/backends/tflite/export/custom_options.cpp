#include "backends/tflite/export/custom_options.h"

#include "formats/tflite/model.h"
#include "support/text.h"

#include <flatbuffers/flexbuffers.h>

namespace skerry {

using proto::AttrValue;

// An error of these functions says what the attribute holds.

static Expected<int> numberOf(int type) {
  std::optional<DType> dtype = dtypeFromNumber(type);
  if (auto stored = dtype ? formats::lite::tensorTypeOf(*dtype) : std::nullopt)
    return static_cast<int>(*stored);
  return fail("the type {0}", dtype ? nameOf(*dtype) : "invalid");
}

template <typename Items>
static void addTypedVector(flexbuffers::Builder &options, const Items &items) {
  options.TypedVector([&] {
    for (auto item : items)
      options.Add(item);
  });
}

static void addShape(flexbuffers::Builder &options, const proto::TensorShapeProto &shape) {
  if (shape.unknown_rank())
    return options.Null();
  addTypedVector(options, llvm::map_range(shape.dim(), [](const auto &dim) { return dim.size(); }));
}

static Error addList(flexbuffers::Builder &options, const AttrValue::ListValue &list) {
  if (!list.tensor().empty() || !list.func().empty())
    return fail("a list of {0}", list.func().empty() ? "tensors" : "functions");
  std::array sizes = {list.i_size(), list.f_size(),    list.b_size(),
                      list.s_size(), list.type_size(), list.shape_size()};
  if (llvm::count_if(sizes, [](int size) { return size > 0; }) > 1)
    return fail("a list of several kinds of value");

  if (!list.f().empty()) {
    addTypedVector(options, list.f());
  } else if (!list.b().empty()) {
    addTypedVector(options, list.b());
  } else if (!list.type().empty()) {
    SmallVector<int> numbers;
    for (int type : list.type())
      numbers.push_back(SKERRY_TRY(numberOf(type)));
    addTypedVector(options, numbers);
  } else if (!list.i().empty()) {
    addTypedVector(options, list.i());
  } else {
    options.Vector([&] {
      for (const std::string &text : list.s())
        options.String(text);
      for (const proto::TensorShapeProto &shape : list.shape())
        addShape(options, shape);
    });
  }
  return Error::success();
}

static Error addValue(flexbuffers::Builder &options, const AttrValue &value) {
  if (value.has_list())
    return addList(options, value.list());
  if (value.has_tensor())
    return fail("a tensor");
  if (value.has_func() || value.has_placeholder())
    return fail("a function, or a parameter of one");
  if (value.has_s())
    options.String(value.s());
  else if (value.has_i())
    options.Int(value.i());
  else if (value.has_f())
    options.Float(value.f());
  else if (value.has_b())
    options.Bool(value.b());
  else if (value.has_type())
    options.Int(SKERRY_TRY(numberOf(value.type())));
  else if (value.has_shape())
    addShape(options, value.shape());
  else
    options.Null();
  return Error::success();
}

Expected<std::vector<uint8_t>> exportCustomOptions(const proto::NodeDef &node) {
  flexbuffers::Builder options;
  size_t start = options.StartMap();
  for (const proto::AttrEntry &attr : node.attr()) {
    options.Key(attr.key());
    if (Error error = addValue(options, attr.value()))
      return fail(
          "its attribute {0} is {1}, which the options of a custom op cannot hold\n"
          "Remove the attribute or make it an input, or cut the op off with --input or --output.",
          quote(attr.key()), toString(std::move(error)));
  }
  options.EndMap(start);
  options.Finish();
  return options.GetBuffer();
}

} // namespace skerry
