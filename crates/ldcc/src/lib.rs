//! Latent Dirichlet co-clustering of classification tasks.
