# What each runtime takes, and the faults that it has, as data.
skerry_layer(targets PRECOMPILED dialects USES skerry_dialects)
