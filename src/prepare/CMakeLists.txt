# The passes that turn what a framework saved into plain dataflow, for every back end.
skerry_layer(prepare PRECOMPILED dialects USES skerry_rewrite MLIRTransforms
  MLIRFuncInlinerExtension)
