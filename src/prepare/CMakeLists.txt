skerry_layer(prepare PRECOMPILED dialects USES skerry_rewrite MLIRTransforms
  MLIRFuncInlinerExtension)
