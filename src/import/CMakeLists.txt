skerry_layer(import PRECOMPILED dialects USES skerry_analysis MLIRParser)
