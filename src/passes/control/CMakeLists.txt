skerry_passes(control skerry_rewrite)
