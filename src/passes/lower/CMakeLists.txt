skerry_passes(lower skerry_rewrite)
