skerry_layer(import PRECOMPILED dialects USES skerry_shapes MLIRParser)
