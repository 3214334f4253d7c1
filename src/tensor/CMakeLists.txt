# Tensors, with their element types, shapes and storage.
skerry_layer(tensor PRECOMPILED support USES skerry_support)
