# The back end that writes GraphDefs and SavedModels.
skerry_layer(tensorflow PRECOMPILED dialects USES skerry_prepare)
