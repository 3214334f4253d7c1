skerry_layer(xla PRECOMPILED dialects USES skerry_tensorflow MLIRParser)
