"""What `latent_scout.local` is made of."""
