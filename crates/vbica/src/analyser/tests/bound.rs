use math::gaussian::Multivariate;
use math::{Gamma, Normal, Random, dirichlet, linalg, ln_gamma};
use ndarray::{Array1, Array2, ArrayView1, Axis};
use ndarray_rand::RandomExt;
use ndarray_rand::rand::Rng;
use ndarray_rand::rand_distr::{self, StandardNormal, weighted::WeightedIndex};
use proptest::prelude::*;

use super::{Case, Shape, reference, seeded, shapes};
use crate::NoiseModel;
use crate::analyser::pass::{Pass, Reach};
use crate::analyser::posterior::Stride;

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_vectorised_bound_is_that_of_the_equations(shape in shapes()) {
        let case = Case::new(shape);
        let expected = reference::bound(&case, &reference::settle(&case), &case.posterior);
        prop_assert!((case.bound() - expected).abs() < 1e-3, "{} is not {expected}", case.bound());
    }

    #[test]
    fn plain_iterations_never_lower_the_bound(shape in shapes()) {
        let case = Case::new(shape);
        let (rows, context, mut posterior) = (case.rows(), &case.context, case.posterior.clone());
        let mut pass = Pass::first(&posterior, context, &rows);
        for _ in 0..30 {
            let before = posterior.bound(&pass.sums, context);
            posterior.update(&pass.sums, context, Stride::default());
            pass = pass.next(&posterior, context, &rows, Reach::Members);
            prop_assert!(posterior.bound(&pass.sums, context) >= before - 1e-7);
        }
    }

    #[test]
    fn skipping_distant_rows_loses_none_when_their_cluster_goes(shape in shapes()) {
        let mut case = Case::new(Shape { heavy: false, ..shape });
        case.values.slice_mut(ndarray::s![..;2, 0]).mapv_inplace(|cell| cell + 400.0);
        let far = &mut case.posterior.clusters[1];
        far.mixing.centre[0].mean += 400.0 / case.context.scaling.scale[0];
        let (rows, context, both) = (case.rows(), &case.context, &case.posterior);
        let pass = Pass::first(both, context, &rows);
        assert!(pass.shares(&rows, 0).iter().step_by(2).all(|&share| share < 1e-100));

        let again = pass.forgotten().next(both, context, &rows, Reach::Near);
        prop_assert!((again.sums.ln_normalisers - pass.sums.ln_normalisers).abs() < 1e-9);
        let alone = pass.rearranged(&[Some(0)]).next(&both.select(&[0]), context, &rows, Reach::Near);
        prop_assert!((alone.sums.clusters[0].rows() - rows.weight).abs() < 1e-9);
    }

    #[test]
    fn a_shared_covariance_costs_the_bound_a_little(shape in shapes()) {
        let mut case = Case::new(Shape { gaps: false, heavy: false, ..shape });
        let own = case.bound();
        case.posterior.clusters.iter_mut().for_each(|cluster| cluster.shares_covariance = true);
        let loss = own - case.bound();
        prop_assert!((1e-9..0.02 * shape.rows as f64).contains(&loss), "{loss}");
    }
}

/// Draws from Q, and keeps the total of ln P − ln Q.
struct Sampler {
    random: Random,
    total: f64,
}

impl Sampler {
    fn gamma(&mut self, q: Gamma, p: Gamma) -> f64 {
        let x: f64 = self
            .random
            .sample(rand_distr::Gamma::new(q.shape, 1.0 / q.rate).unwrap());
        let ln_density = |g: Gamma| {
            g.shape * g.rate.ln() - ln_gamma(g.shape) + (g.shape - 1.0) * x.ln() - g.rate * x
        };
        self.total += ln_density(p) - ln_density(q);
        x
    }

    fn normal(&mut self, q: Normal, p: Normal) -> f64 {
        let x = q.mean + self.random.sample::<f64, _>(StandardNormal) / q.precision.sqrt();
        self.total += p.ln_density(x) - q.ln_density(x);
        x
    }

    fn dirichlet(&mut self, q: &[f64], p: f64) -> Array1<f64> {
        let draws: Array1<f64> = q
            .iter()
            .map(|&shape| {
                self.random
                    .sample(rand_distr::Gamma::new(shape, 1.0).unwrap())
            })
            .collect();
        let shares = &draws / draws.sum();
        self.total += dirichlet::ln_beta(q) - dirichlet::ln_beta(&vec![p; q.len()]);
        self.total += q
            .iter()
            .zip(&shares)
            .map(|(q, share)| (p - q) * share.ln())
            .sum::<f64>();
        shares
    }

    /// Counts only −ln Q.
    fn vector(&mut self, mean: ArrayView1<f64>, covariance: &Array2<f64>) -> Array1<f64> {
        let white = Array1::<f64>::random_using(mean.len(), StandardNormal, &mut self.random);
        let x = linalg::cholesky(covariance.view()).unwrap().dot(&white) + mean;
        let mut ln_density = Array1::zeros(1);
        Multivariate::new(mean, covariance.view())
            .unwrap()
            .ln_densities(x.view().insert_axis(Axis(0)), ln_density.view_mut());
        self.total -= ln_density[0];
        x
    }

    fn choice(&mut self, q: &[f64], p: &Array1<f64>) -> usize {
        let chosen = self.random.sample(WeightedIndex::new(q).unwrap());
        self.total += (p[chosen] / q[chosen]).ln();
        chosen
    }

    /// ln P(X, θ, s, k, c) − ln Q(θ, s, k, c) at one draw.
    fn draw(&mut self, case: &Case, rows: &[reference::Row]) -> f64 {
        let prior = &case.context.prior;
        self.total = 0.0;
        let weights = self.dirichlet(
            &case.posterior.assignment(prior).concentrations().0,
            prior.cluster_concentration,
        );
        let mut clusters = Vec::new();
        for cluster in &case.posterior.clusters {
            let relevance: Vec<f64> = cluster
                .mixing
                .relevance
                .iter()
                .map(|&q| self.gamma(q, prior.relevance))
                .collect();
            let (mut columns, mut sources) = (Vec::new(), Vec::new());
            for (n, &noise) in cluster.noise.iter().enumerate() {
                let mixing = self.vector(
                    cluster.mixing.mean.row(n),
                    &reference::mixing_covariance(cluster, n),
                );
                self.total += mixing
                    .iter()
                    .zip(&relevance)
                    .map(|(&a, &precision)| {
                        Normal {
                            mean: 0.0,
                            precision,
                        }
                        .ln_density(a)
                    })
                    .sum::<f64>();
                columns.push((
                    mixing,
                    self.normal(cluster.mixing.centre[n], prior.centre),
                    self.gamma(noise, prior.noise),
                ));
            }
            for source in &cluster.sources {
                let mut gaussians = Vec::new();
                for q in &source.components {
                    gaussians.push(Normal {
                        mean: self.normal(q.mean, prior.gaussian_mean),
                        precision: self.gamma(q.precision, prior.gaussian_precision),
                    });
                }
                sources.push((
                    self.dirichlet(&source.concentrations(), prior.gaussian_concentration),
                    gaussians,
                ));
            }
            clusters.push((columns, sources));
        }
        for row in rows {
            let c = self.choice(&row.shares, &weights);
            let (hidden, (columns, sources)) = (&row.hidden[c], &clusters[c]);
            let values = self.vector(hidden.mean.view(), &hidden.covariance);
            for (m, (weights, gaussians)) in sources.iter().enumerate() {
                let k = self.choice(&hidden.choices[m], weights);
                self.total += gaussians[k].ln_density(values[m]);
            }
            for (&x, (mixing, centre, precision)) in
                row.cells.iter().zip(columns).filter(|(x, _)| !x.is_nan())
            {
                self.total += Normal {
                    mean: mixing.dot(&values) + centre,
                    precision: *precision,
                }
                .ln_density(x);
            }
        }
        self.total
    }
}

#[test]
fn the_bound_agrees_with_a_monte_carlo_estimate() {
    const DRAWS: usize = 8000;
    let mut case = Case::new(Shape {
        seed: 3,
        rows: 10,
        columns: 3,
        sources: 2,
        gaps: true,
        heavy: false,
        noise: NoiseModel::PerCluster,
    });
    case.weights.fill(1.0);
    let (rows, mut sampler) = (
        reference::settle(&case),
        Sampler {
            random: math::random(0, 0),
            total: 0.0,
        },
    );
    let draws: Array1<f64> = (0..DRAWS).map(|_| sampler.draw(&case, &rows)).collect();
    let (estimate, error) = (
        draws.mean().unwrap(),
        draws.std(1.0) / (DRAWS as f64).sqrt(),
    );
    assert!(
        error < 0.1,
        "the estimate is too rough to show a missing constant: ± {error}"
    );
    assert!(
        (case.bound() - estimate).abs() < 4.0 * error,
        "{} is not {estimate} ± {error}",
        case.bound()
    );
}
