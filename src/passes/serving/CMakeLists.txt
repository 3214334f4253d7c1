skerry_passes(serving skerry_rewrite)
