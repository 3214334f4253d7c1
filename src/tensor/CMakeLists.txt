skerry_layer(tensor PRECOMPILED support USES skerry_support)
