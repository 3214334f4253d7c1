skerry_layer(frontends PRECOMPILED dialects USES skerry_shapes MLIRParser)
