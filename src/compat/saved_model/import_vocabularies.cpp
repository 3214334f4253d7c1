// Fills the tables that number the lines of a file at compile time.
#include "compat/saved_model/passes.h"
#include "dialects/diagnostics.h"
#include "formats/vocabulary.h"
#include "prepare/variables/vocabularies.h"

#include "llvm/Support/Path.h"

namespace skerry::compat {

#define GEN_PASS_DEF_IMPORTVOCABULARIES
#include "compat/saved_model/passes.h.inc"

namespace {

using namespace tf;

struct ImportVocabularies : impl::ImportVocabulariesBase<ImportVocabularies> {
  using Base::Base;

  void runOnOperation() override {
    using formats::VocabularyColumn;
    getOperation().walk([&](InitializeTableFromTextFileV2Op op) {
      auto table = op.getTableHandle().getDefiningOp<HashTableV2Op>();
      std::optional<Tensor> name = findConstant(op.getFilename());
      if (!table || !name || name->count() != 1 ||
          op.getKeyIndex() != VocabularyColumn::kWholeLine ||
          op.getValueIndex() != VocabularyColumn::kLineNumber)
        return;
      StringRef path = name->values<StringRef>().front();
      Expected<InputFile> file =
          openInput(folder.empty() ? path.str()
                                   : formatted("{0}/assets/{1}", folder.getValue(),
                                               llvm::sys::path::filename(path)));
      if (Error error = file ? prepare::importTextFile(op, table, *file) : file.takeError()) {
        (void)report(op, std::move(error));
        signalPassFailure();
      }
    });
  }
};

} // namespace

} // namespace skerry::compat
