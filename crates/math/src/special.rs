//! Special functions of positive arguments, and sums of exponentials.

/// ln 2π.
pub const LN_2PI: f64 = 1.837_877_066_409_345_6;

/// From here on, the asymptotic series of ψ′ below is exact to rounding.
const ASYMPTOTIC_FROM: f64 = 16.0;

/// ln Γ(x), for x > 0.
pub fn ln_gamma(x: f64) -> f64 {
    statrs::function::gamma::ln_gamma(x)
}

/// ψ(x), the derivative of ln Γ, for x > 0.
pub fn digamma(x: f64) -> f64 {
    statrs::function::gamma::digamma(x)
}

/// ln Φ(z), the log of the standard normal distribution function, for any z.
pub fn ln_normal_below(z: f64) -> f64 {
    // erfc underflows near −38; from −30 on, Mills's series is exact to 1e-10.
    if z > -30.0 {
        return (0.5 * statrs::function::erf::erfc(-z / std::f64::consts::SQRT_2)).ln();
    }
    let x = (z * z).recip();
    (-x * (1.0 - 3.0 * x * (1.0 - 5.0 * x))).ln_1p() - 0.5 * (z * z + LN_2PI) - (-z).ln()
}

/// ψ′(x), the second derivative of ln Γ, for x > 0; NaN otherwise.
pub fn trigamma(mut x: f64) -> f64 {
    if x <= 0.0 {
        return f64::NAN;
    }
    let mut sum = 0.0;
    while x < ASYMPTOTIC_FROM {
        sum += 1.0 / (x * x);
        x += 1.0;
    }
    // Abramowitz and Stegun 6.4.12: the Bernoulli numbers B₁₂ down to B₂.
    const BERNOULLI: [f64; 6] = [
        -691.0 / 2730.0,
        5.0 / 66.0,
        -1.0 / 30.0,
        1.0 / 42.0,
        -1.0 / 30.0,
        1.0 / 6.0,
    ];
    let inverse_square = 1.0 / (x * x);
    let series = BERNOULLI
        .iter()
        .fold(0.0, |tail, b| (tail + b) * inverse_square);
    sum + (1.0 + 0.5 / x + series) / x
}

/// ln Σ exp(values), without overflow. −∞ for no values.
pub fn log_sum_exp(values: &[f64]) -> f64 {
    let largest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if largest.is_infinite() {
        return largest;
    }
    largest + values.iter().map(|v| (v - largest).exp()).sum::<f64>().ln()
}

/// Turns log weights into probabilities in place, and returns their log-sum-exp.
///
/// At least one value must be finite.
pub fn softmax(values: &mut [f64]) -> f64 {
    let largest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut total = 0.0;
    for value in values.iter_mut() {
        *value = (*value - largest).exp();
        total += *value;
    }
    values.iter_mut().for_each(|value| *value /= total);
    largest + total.ln()
}
