# The XLA bridge: gathers the ops that XLA compiles, and adds the ops that compile and run them.
skerry_layer(xla PRECOMPILED dialects USES skerry_tensorflow MLIRParser)
