# The shape rule of each op, over symbolic dimensions.
skerry_layer(shapes PRECOMPILED dialects USES skerry_dialects)
