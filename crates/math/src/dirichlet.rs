//! Expectations under Dirichlet distributions, each given by its concentrations.

use crate::{digamma, ln_gamma};

/// ln B(α), the log of the normaliser.
pub fn ln_beta(concentration: &[f64]) -> f64 {
    concentration.iter().map(|&a| ln_gamma(a)).sum::<f64>() - ln_gamma(concentration.iter().sum())
}

/// ⟨ln θₖ⟩ = ψ(αₖ) − ψ(Σα), for each k.
pub fn expected_ln(concentration: &[f64]) -> impl Iterator<Item = f64> + '_ {
    let of_total = digamma(concentration.iter().sum());
    concentration.iter().map(move |&a| digamma(a) - of_total)
}

/// −⟨ln p⟩ under q.
pub fn cross_entropy(q: &[f64], p: &[f64]) -> f64 {
    ln_beta(p)
        - expected_ln(q)
            .zip(p)
            .map(|(ln, a)| (a - 1.0) * ln)
            .sum::<f64>()
}

/// −⟨ln q⟩ under q.
pub fn entropy(q: &[f64]) -> f64 {
    cross_entropy(q, q)
}

/// KL[q ‖ p]. Exactly 0 when they are equal.
pub fn divergence(q: &[f64], p: &[f64]) -> f64 {
    let linear: f64 = expected_ln(q)
        .zip(q.iter().zip(p))
        .map(|(ln, (a, b))| (a - b) * ln)
        .sum();
    ln_beta(p) - ln_beta(q) + linear
}
