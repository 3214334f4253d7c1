# What rewrites are written with: the rule driver, `Emitter`, and helpers that match ops.
skerry_layer(rewrite PRECOMPILED dialects USES skerry_analysis MLIRPass MLIRTransformUtils)
