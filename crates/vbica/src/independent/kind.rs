//! Fitted clusters of independent sources, as a model uses them.

use std::sync::Arc;

use math::archive::Writer;
use math::{Random, linalg};
use ndarray::{Array1, Array2};
use ndarray_rand::rand::Rng;
use ndarray_rand::rand::seq::IndexedRandom;
use ndarray_rand::rand_distr::{StandardNormal, StudentT};

use super::describe::describe;
use super::file;
use super::gaps::Spread;
use super::pass::{Exact, Pass, Tables};
use super::posterior::{Analyser, Posterior};
use crate::ascent::Ascent;
use crate::assignment::{Lines, Parameters};
use crate::cluster::Cluster;
use crate::data::Rows;
use crate::kind::{Doubt, Kind, Scoring};
use crate::plan::Context;
use crate::{NoiseModel, Shape};

/// The density is summed exactly if no cluster has more choices of Gaussians than this.
const MOST_CHOICES: usize = 256;
/// A mixing matrix is inverted exactly only if every source stands this far above the noise that
/// the inverse would give it.
const INVERTIBLE: f64 = 0.1;

#[derive(Clone, Debug)]
pub(crate) struct Independent {
    pub(crate) posterior: Posterior,
}

impl Independent {
    /// Rows × sources: ⟨s⟩ in cluster `c`.
    fn means(&self, context: &Context, rows: &Rows, c: usize) -> Array2<f64> {
        Tables::new(
            &self.posterior.select(&[c]),
            context,
            Parameters::AtMeans,
            rows.has_gaps,
        )
        .sources(rows, 0)
    }

    /// The next posterior to try. `None` if the sums do not fit this one.
    pub(crate) fn proposal(
        &self,
        context: &Context,
        numbers: &[Vec<f64>],
        ascent: &mut Ascent,
    ) -> Option<Posterior> {
        let mut sums = self.posterior.zero_sums();
        for (sums, numbers) in sums.clusters.iter_mut().zip(numbers) {
            if numbers.len() > sums.numbers().len() {
                sums.expect_uneven_cells();
            }
            let places = Some(sums.numbers()).filter(|places| places.len() == numbers.len())?;
            places
                .into_iter()
                .zip(numbers)
                .for_each(|(sum, number)| *sum = *number);
        }
        Some(self.posterior.proposal(&sums, context, ascent))
    }

    /// What the censored cells add to the bound of rows with these weights in the clusters.
    pub(crate) fn censoring(&self, context: &Context, rows: &Rows, weights: &Lines) -> f64 {
        let of = |(c, weights): (usize, &Vec<f64>)| {
            let members = rows.select(
                weights
                    .iter()
                    .copied()
                    .enumerate()
                    .filter(|&(t, weight)| weight > 0.0 && rows.list[t].censored),
            );
            members
                .list
                .iter()
                .zip(self.ln_beyond(context, &members, c))
                .map(|(row, ln)| row.weight * ln)
                .sum::<f64>()
        };
        weights.iter().enumerate().map(of).sum()
    }

    /// The log probability that each row's censored cells lie beyond their limits in cluster `c`.
    /// Its passes take them for gaps.
    fn ln_beyond(&self, context: &Context, rows: &Rows, c: usize) -> Vec<f64> {
        let places: Vec<usize> = (0..rows.list.len())
            .filter(|&t| rows.list[t].censored)
            .collect();
        let (censored, mut logs) = (
            rows.select(places.iter().map(|&t| (t, 1.0))),
            vec![0.0; rows.list.len()],
        );
        if !places.is_empty() {
            let fitted = self.expected(context, &censored, c);
            for ((&t, row), fitted) in places.iter().zip(&censored.list).zip(fitted.rows()) {
                logs[t] = Spread::new(
                    &self.posterior.clusters[c],
                    self.posterior.student,
                    rows,
                    row,
                )
                .ln_beyond(fitted, rows, row);
            }
        }
        logs
    }
}

impl Kind for Independent {
    fn shape(&self) -> Shape {
        Shape::Independent
    }

    fn noise(&self) -> (NoiseModel, Option<f64>) {
        (
            self.posterior.noise_model,
            self.posterior.student.map(|student| student.freedom),
        )
    }

    fn describe(&self, context: &Context) -> Vec<Cluster> {
        self.posterior
            .clusters
            .iter()
            .map(|cluster| describe(cluster, &context.scaling).0)
            .collect()
    }

    fn select(&self, clusters: &[usize]) -> Arc<dyn Kind> {
        Arc::new(Self {
            posterior: self.posterior.select(clusters),
        })
    }

    fn is_exact(&self, context: &Context) -> bool {
        let choices = |cluster: &Analyser| {
            cluster.sources.iter().fold(1usize, |choices, source| {
                choices.saturating_mul(source.components.len())
            })
        };
        self.posterior.student.is_none()
            && context.scaling.dependences.is_empty()
            && self
                .posterior
                .clusters
                .iter()
                .all(|cluster| choices(cluster) <= MOST_CHOICES)
    }

    fn scores(&self, context: &Context, rows: &Rows, scoring: Scoring) -> Lines {
        let parameters = if scoring == Scoring::Bound {
            Parameters::Averaged
        } else {
            Parameters::AtMeans
        };
        let exact = match scoring {
            Scoring::Shares if self.is_exact(context) => Exact::WhereContested,
            Scoring::Density if self.is_exact(context) => Exact::Everywhere,
            _ => Exact::Nowhere,
        };
        let mut scores =
            Tables::new(&self.posterior, context, parameters, rows.has_gaps).scores(rows, exact);
        for (c, line) in scores
            .iter_mut()
            .enumerate()
            .filter(|_| rows.has_gaps && scoring != Scoring::Bound)
        {
            line.iter_mut()
                .zip(self.ln_beyond(context, rows, c))
                .for_each(|(score, ln)| *score += ln);
        }
        scores
    }

    /// A cluster with a source for every dimension cannot tell noise from sources, and the bound
    /// then overstates the noise. Its complete rows are unmixed exactly instead of being shrunk.
    fn sources(&self, context: &Context, rows: &Rows, c: usize) -> Array2<f64> {
        let cluster = &self.posterior.clusters[c];
        let (described, readings) = describe(cluster, &context.scaling);
        let square = cluster.sources.len() == context.scaling.rank()
            && self.posterior.student.is_none()
            && cluster
                .signal_to_noise()
                .iter()
                .all(|&ratio| ratio > INVERTIBLE);
        let mut sources = if square {
            linalg::product(
                (rows.recorded() - &described.centre).view(),
                described.unmixing.t(),
            )
        } else {
            Array2::from_elem((rows.list.len(), readings.len()), f64::NAN)
        };
        let left: Vec<usize> = (0..rows.list.len())
            .filter(|&t| sources.row(t).iter().any(|value| value.is_nan()))
            .collect();
        if !left.is_empty() {
            let means = self.means(context, &rows.select(left.iter().map(|&t| (t, 1.0))), c);
            for (&t, means) in left.iter().zip(means.rows()) {
                sources
                    .row_mut(t)
                    .iter_mut()
                    .zip(&readings)
                    .for_each(|(out, reading)| *out = reading.of(means));
            }
        }
        sources
    }

    fn expected(&self, context: &Context, rows: &Rows, c: usize) -> Array2<f64> {
        let (cluster, mut means) = (&self.posterior.clusters[c], self.means(context, rows, c));
        for (mut means, _) in means
            .rows_mut()
            .into_iter()
            .zip(&rows.list)
            .filter(|row| row.1.observed == 0)
        {
            means
                .iter_mut()
                .zip(&cluster.sources)
                .for_each(|(mean, source)| *mean = source.mean);
        }
        Array2::from_shape_fn((rows.list.len(), rows.columns()), |(t, n)| {
            cluster.mixing.fitted(n, means.row(t))
        })
    }

    fn doubts<'a>(&'a self, context: &'a Context, rows: &Rows, c: usize) -> Vec<Doubt<'a>> {
        let expected = self.expected(context, rows, c);
        let doubt = |(t, row)| {
            let (spread, expected) = (
                Spread::new(
                    &self.posterior.clusters[c],
                    self.posterior.student,
                    rows,
                    row,
                ),
                expected.row(t).to_owned(),
            );
            Doubt {
                variances: spread.variances(),
                draw: Box::new(move |random| spread.draw(random) + &expected),
            }
        };
        rows.list.iter().enumerate().map(doubt).collect()
    }

    fn draw(&self, context: &Context, c: usize, random: &mut Random) -> Array1<f64> {
        let (cluster, dependences) = (&self.posterior.clusters[c], &context.scaling.dependences);
        let student = self
            .posterior
            .student
            .and_then(|student| StudentT::new(student.freedom).ok());
        let unit = |random: &mut Random| match student {
            Some(student) => random.sample(student),
            None => random.sample(StandardNormal),
        };
        let noise: Array1<f64> = cluster
            .noise
            .iter()
            .map(|noise| unit(random) / noise.mean().sqrt())
            .collect();
        let source = |source: &super::posterior::SourceDensity| {
            let gaussians: Vec<_> = source.gaussians().collect();
            let (_, gaussian) = gaussians
                .choose_weighted(random, |gaussian| gaussian.0)
                .unwrap_or(&gaussians[0]);
            gaussian.mean + random.sample::<f64, _>(StandardNormal) / gaussian.precision.sqrt()
        };
        let sources: Array1<f64> = cluster.sources.iter().map(source).collect();
        // New rows obey the data's dependences.
        cluster.mixing.mean.dot(&sources) + cluster.mixing.centre_means() + &noise
            - dependences.t().dot(&dependences.dot(&noise))
    }

    fn sums(&self, context: &Context, rows: &Rows, c: usize) -> Vec<f64> {
        let alone = Posterior {
            background: None,
            ..self.posterior.select(&[c])
        };
        let mut sums = Pass::settled(&alone, context, rows);
        sums.clusters[0]
            .numbers()
            .into_iter()
            .map(|number| *number)
            .collect()
    }

    fn updated(
        &self,
        context: &Context,
        numbers: &[Vec<f64>],
        ascent: &mut Ascent,
    ) -> Option<Arc<dyn Kind>> {
        let posterior = self.proposal(context, numbers, ascent)?;
        Some(Arc::new(Self { posterior }))
    }

    fn divergence(&self, context: &Context) -> f64 {
        self.posterior.clusters_divergence(context)
    }

    fn slack(&self, context: &Context) -> f64 {
        let of = |cluster: &Analyser| cluster.slack(&context.prior, context.scaling.rank());
        self.posterior.clusters.iter().map(of).sum()
    }

    fn write(&self, file: &mut Writer) {
        file::write(&self.posterior, file);
    }
}
