# The decompositions of `tf` ops into more basic ones.
skerry_layer(decompose PRECOMPILED dialects USES skerry_rewrite MLIRPass)
