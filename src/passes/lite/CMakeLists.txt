skerry_passes(lite skerry_rewrite)
