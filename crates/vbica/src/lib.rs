//! Variational Bayesian mixtures of independent component analysers.
