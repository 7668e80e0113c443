//! Expectations against quadrature of densities that are normalised by quadrature too.

use approx::assert_relative_eq;
use math::gaussian::Multivariate;
use math::{Gamma, Normal, dirichlet};
use ndarray::{Array1, array};

/// ⟨f⟩, entropy of q and cross-entropy to p, for unnormalised log densities on an interval.
fn quadrature(
    (from, to): (f64, f64),
    f: impl Fn(f64) -> f64,
    q: impl Fn(f64) -> f64,
    p: impl Fn(f64) -> f64,
) -> [f64; 3] {
    let step = (to - from) / 1e5;
    let integral = |g: &dyn Fn(f64) -> f64| {
        (0..100_000)
            .map(|i| g(from + (f64::from(i) + 0.5) * step) * step)
            .sum::<f64>()
    };
    let (q_total, p_total) = (integral(&|x| q(x).exp()), integral(&|x| p(x).exp()));
    let mean = |g: &dyn Fn(f64) -> f64| integral(&|x| g(x) * q(x).exp()) / q_total;
    [mean(&f), q_total.ln() - mean(&q), p_total.ln() - mean(&p)]
}

#[test]
fn gamma_terms_match_quadrature() {
    let (q, p) = (
        Gamma {
            shape: 4.5,
            rate: 2.0,
        },
        Gamma {
            shape: 3.0,
            rate: 1.2,
        },
    );
    let [ln, entropy, cross] = quadrature(
        (0.0, 40.0),
        f64::ln,
        |x| 3.5 * x.ln() - 2.0 * x,
        |x| 2.0 * x.ln() - 1.2 * x,
    );
    let found = [
        q.expected_ln(),
        q.entropy(),
        q.cross_entropy(&p),
        q.divergence(&p),
    ];
    assert_relative_eq!(
        found[..],
        [ln, entropy, cross, cross - entropy],
        epsilon = 1e-8
    );
}

#[test]
fn normal_terms_match_quadrature() {
    let (q, p) = (
        Normal {
            mean: 1.0,
            precision: 4.0,
        },
        Normal {
            mean: -0.5,
            precision: 0.5,
        },
    );
    let [square, entropy, cross] = quadrature(
        (-20.0, 20.0),
        |x| (x - 3.0).powi(2),
        |x| -2.0 * (x - 1.0).powi(2),
        |x| -0.25 * (x + 0.5).powi(2),
    );
    let found = [
        q.expected_square_from(3.0),
        q.entropy(),
        q.cross_entropy(&p),
        q.divergence(&p),
    ];
    assert_relative_eq!(
        found[..],
        [square, entropy, cross, cross - entropy],
        epsilon = 1e-8
    );
}

#[test]
fn dirichlet_terms_match_quadrature() {
    let (q, p) = ([3.0, 5.5], [4.0, 3.0]);
    let kernel = |a: [f64; 2]| move |x: f64| (a[0] - 1.0) * x.ln() + (a[1] - 1.0) * (1.0 - x).ln();
    let [ln, entropy, cross] = quadrature((0.0, 1.0), f64::ln, kernel(q), kernel(p));
    let first = dirichlet::expected_ln(&q).next().unwrap();
    let found = [
        first,
        dirichlet::entropy(&q),
        dirichlet::cross_entropy(&q, &p),
        dirichlet::divergence(&q, &p),
    ];
    assert_relative_eq!(
        found[..],
        [ln, entropy, cross, cross - entropy],
        epsilon = 1e-8
    );
}

#[test]
fn a_correlated_density_is_a_marginal_times_a_conditional() {
    let joint = Multivariate::new(
        array![1.0, -1.0].view(),
        array![[4.0, 1.0], [1.0, 2.0]].view(),
    )
    .unwrap();
    let rows = array![[0.0, 0.0], [3.0, -4.0], [1.0, 2.0]];
    let mut found = Array1::zeros(3);
    joint.ln_densities(rows.view(), found.view_mut());
    for (row, found) in rows.rows().into_iter().zip(found) {
        let marginal = Normal {
            mean: 1.0,
            precision: 0.25,
        };
        let conditional = Normal {
            mean: -1.0 + 0.25 * (row[0] - 1.0),
            precision: 1.0 / 1.75,
        };
        assert_relative_eq!(
            found,
            marginal.ln_density(row[0]) + conditional.ln_density(row[1]),
            epsilon = 1e-12
        );
    }
    assert!(
        Multivariate::new(
            array![0.0, 0.0].view(),
            array![[1.0, 2.0], [2.0, 1.0]].view()
        )
        .is_none()
    );
}
