skerry_layer(tensorflow PRECOMPILED dialects USES skerry_prepare)
