#include "compat/graph_flags.h"

#include "dialects/tf_type/compatibility.h"
#include "formats/proto_file.h"
#include "skerry/flags.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry::tools {

/// Nothing for "*", which is an unknown rank.
static Expected<std::optional<Shape>> parseShapeOrStar(StringRef text) {
  if (std::optional<Shape> shape = parseShape(text); shape || text == "*")
    return shape;
  return fail("{0} is not a shape\nWrite its sizes as in 1,?,3.", quote(text));
}

/// Null for an empty `text`.
static Expected<Type> parseElementType(MLIRContext &context, StringRef text) {
  auto [name, held] = text.rtrim(')').split('(');
  proto::DataType number = {};
  if (text.empty())
    return Type();
  if (!proto::DataType_Parse(name.str(), &number) || !dtypeFromNumber(number))
    return fail("{0} is not a type\nWrite it as in DT_FLOAT.", quote(name));
  Type type = toElementType(&context, *dtypeFromNumber(number));
  auto [sizes, element] = held.contains(':') ? held.split(':') : std::pair(StringRef(), held);
  if (element.empty() || sizeOf(*dtypeFromNumber(number)) != 0)
    return type;
  TensorType contents = makeTensorType(SKERRY_TRY(parseShapeOrStar(sizes)),
                                       SKERRY_TRY(parseElementType(context, element)));
  return withSubtypes(UnrankedTensorType::get(type), contents).getElementType();
}

/// Takes the text up to the first comma outside parentheses.
static StringRef takeType(StringRef &list) {
  size_t end = list.find(',', list.find('(') < list.find(',') ? list.find(')') : 0);
  return std::exchange(list, list.substr(end).substr(1)).take_front(end).trim();
}

Expected<OwningOpRef<ModuleOp>> GraphFlags::import(MLIRContext &context, const InputFile &file) {
  context.loadDialect<tf_type::TfTypeDialect>();
  WholeGraphOptions options{{}, outputs, controlOutputs, prunes, isFunction, trustsShapes};
  StringRef typeList = types, shapeList = shapes;
  for (const std::string &name : inputs) {
    StringRef shape;
    std::tie(shape, shapeList) = shapeList.split(':');
    options.inputs.push_back({name, SKERRY_TRY(parseShapeOrStar(shape)),
                              SKERRY_TRY(parseElementType(context, takeType(typeList)))});
  }

  StringRef path = file->getBufferIdentifier();
  InputFile message =
      path.ends_with_insensitive(".pb")
          ? file
          : SKERRY_TRY(formats::parseProtoText(file->getBuffer(), path, proto::GraphDef()));
  formats::Graph graph = SKERRY_TRY(at(path, formats::Graph::read(message->getBuffer(), message)));
  OwningOpRef<ModuleOp> module = SKERRY_TRY(at(path, importWholeGraph(context, graph, options)));
  Operation *main = module->lookupSymbol("main");
  if (isFunction)
    main->setAttr("allow_soft_placement", BoolAttr::get(&context, softPlacement));
  if (!compileDevice.empty())
    main->setAttr("_xla_compile_device_type", StringAttr::get(&context, compileDevice));
  return module;
}

} // namespace skerry::tools
