// Reads the text files that tables are filled from into the model.
#include "prepare/variables/vocabularies.h"

#include "formats/vocabulary.h"

namespace skerry::prepare {

using namespace tf;

/// The file's name must be a constant. The table's contents become constants of the same dialect.
Error importTextFile(InitializeTableFromTextFileV2Op op, HashTableV2Op table,
                     const InputFile &file) {
  Dialect *dialect = op.getFilename().getDefiningOp()->getDialect();
  StringRef path = file->getBufferIdentifier();
  std::vector<std::string> lines =
      SKERRY_TRY(at(path, formats::readLines(file->getBuffer(), op.getVocabSize())));
  OpBuilder builder(table);
  SmallVector<Value> operands = {op.getTableHandle()};
  for (auto [index, type] : {std::pair(op.getKeyIndex(), table.getKeyDtype()),
                             std::pair(op.getValueIndex(), table.getValueDtype())}) {
    formats::VocabularyColumn column{index, toDType(type).value_or(DType::Variant),
                                     op.getDelimiter(), op.getOffset()};
    Tensor values = SKERRY_TRY(at(path, formats::readColumn(lines, column)));
    ElementsAttr contents = toAttribute(op.getContext(), values);
    operands.push_back(
        dialect->materializeConstant(builder, contents, contents.getType(), op.getLoc())
            ->getResult(0));
  }
  builder.setInsertionPoint(op);
  create<LookupTableImportV2Op>(builder, op.getLoc(), {}, operands);
  op.erase();
  return Error::success();
}

} // namespace skerry::prepare
