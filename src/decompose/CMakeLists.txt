skerry_layer(decompose PRECOMPILED dialects USES skerry_rewrite MLIRPass)
