#include "rewrite/annotate.h"

namespace skerry {

static void annotate(MutableArrayRef<DictionaryAttr> dictionaries, StringAttr name,
                     ArrayRef<Attribute> values) {
  for (auto [dictionary, value] : llvm::zip(dictionaries, values)) {
    NamedAttrList attrs(dictionary);
    value ? attrs.set(name, value) : attrs.erase(name);
    dictionary = attrs.getDictionary(name.getContext());
  }
}

void annotateArguments(FuncOp function, StringRef name, ArrayRef<Attribute> values) {
  SmallVector<DictionaryAttr> dictionaries;
  function.getAllArgAttrs(dictionaries);
  annotate(dictionaries, StringAttr::get(function.getContext(), name), values);
  function.setAllArgAttrs(dictionaries);
}

void annotateResults(FuncOp function, StringRef name, ArrayRef<Attribute> values) {
  SmallVector<DictionaryAttr> dictionaries;
  function.getAllResultAttrs(dictionaries);
  annotate(dictionaries, StringAttr::get(function.getContext(), name), values);
  function.setAllResultAttrs(dictionaries);
}

} // namespace skerry
