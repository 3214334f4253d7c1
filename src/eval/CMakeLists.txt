# The interpreter for whole models.
skerry_layer(eval PRECOMPILED dialects USES skerry_decompose)
