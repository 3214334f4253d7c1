skerry_passes(tpu skerry_rewrite)
