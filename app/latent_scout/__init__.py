"""Picks a generator's next latent, so that fewer decodes find more strategies."""
