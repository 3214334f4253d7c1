// A plugin that makes clang-tidy several times faster. Without it, clang-tidy loads and walks the
// whole precompiled header for each file, although it reports nothing in there.
#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

namespace {

using namespace clang;

struct SkipPrecompiled : ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    std::vector<Decl *> scope;
    for (Decl *declaration : context.getTranslationUnitDecl()->noload_decls())
      if (!declaration->isFromASTFile())
        scope.push_back(declaration);
    context.setTraversalScope(scope);
  }
};

struct Plugin : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &, StringRef) override {
    return std::make_unique<SkipPrecompiled>();
  }
  bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const FrontendPluginRegistry::Add<Plugin> kRegistration("skip-precompiled", "");

} // namespace
