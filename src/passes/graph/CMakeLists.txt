skerry_passes(graph skerry_rewrite)
