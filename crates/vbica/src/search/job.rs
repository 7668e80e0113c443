//! One search of some columns: from the sample and the options to a finished fit.

use std::sync::Arc;

use math::Monitor;
use ndarray::Array2;

use super::candidate::{Problem, Start, leader};
use super::outcome::Found;
use super::{elliptical, recording, restarts};
use crate::data::{Data, Sample, Scaling, Subtable, Table};
use crate::plan::{Context, Plan};
use crate::{Column, ColumnType, Error, Method, Note, Options, diagnosis, limits};

#[derive(Clone)]
pub(crate) struct Job<'a> {
    pub(super) data: Data<'a>,
    pub(super) sample: &'a Sample,
    pub(super) columns: Vec<Column>,
    /// The columns to fit: the numbers, and the rest.
    pub(super) numbers: Option<Arc<Context>>,
    pub(super) others: Option<Arc<Context>>,
    pub(super) options: Options,
    pub(super) seed: u64,
    pub(super) monitor: &'a dyn Monitor,
}

/// The context of some columns of numbers.
pub(crate) fn context_of(
    data: Data,
    sample: &Sample,
    columns: Vec<usize>,
    options: &Options,
) -> Result<Context, Error> {
    let [all, some] = [data, sample.data()].map(|own| Subtable::new(own, &columns));
    let mut scaling =
        Scaling::new(all.data(), some.data()).map_err(|error| error.among(&columns))?;
    let prior = match options.method {
        Method::Default => options.priors.resolve(false),
        Method::Paper => {
            scaling
                .resolutions
                .iter_mut()
                .for_each(|own| own.masses.clear());
            options.priors.of_paper(scaling.scale.view())
        }
    };
    Ok(Context::of_numbers(columns, scaling, prior))
}

/// Whether a column is modelled as a real number. Large counts are: their rounding is slight, and
/// as numbers they keep their correlations. Where the options ask for sources, so is any
/// column with an order.
fn is_number(kind: &ColumnType, cells: ndarray::ArrayView1<f64>, options: &Options) -> bool {
    /// From this median on, a count's rounding is under 1% of its Poisson variance.
    const LARGE: f64 = 10.0;

    let is_large = || {
        cells.iter().filter(|&&cell| cell >= LARGE).count()
            >= cells.iter().filter(|&&cell| cell < LARGE).count()
    };
    let asks_for_sources = options.method == Method::Paper
        || options.sources.is_some()
        || matches!(
            options.shape,
            crate::Shape::Independent | crate::Shape::Square
        );
    *kind == ColumnType::Number
        || (asks_for_sources && matches!(kind, ColumnType::Count | ColumnType::Ordinal(_)))
        || (*kind == ColumnType::Count && is_large())
}

/// The contexts of the numbers among some columns, and of the rest.
pub(super) fn contexts(
    data: Data,
    sample: &Sample,
    all: &[Column],
    columns: &[usize],
    options: &Options,
) -> Result<[Option<Context>; 2], Error> {
    let (numbers, others): (Vec<usize>, Vec<usize>) = columns
        .iter()
        .partition(|&&n| is_number(&all[n].kind, sample.values.column(n), options));
    let types = others.iter().map(|&n| all[n].kind.clone()).collect();
    let numbers = (!numbers.is_empty()).then(|| context_of(data, sample, numbers, options));
    Ok([
        numbers.transpose()?,
        (!others.is_empty()).then(|| Context::of_others(others, types)),
    ])
}

impl<'a> Job<'a> {
    /// The job of all the columns that shape the clusters, and what can be said of how they were
    /// recorded. Repeats in the sample are discounted if they are too alike for chance.
    pub(crate) fn new(
        mut data: Data<'a>,
        sample: &'a mut Sample,
        options: &Options,
        seed: u64,
        monitor: &'a dyn Monitor,
    ) -> Result<(Self, Vec<Note>), Error> {
        let columns: Vec<Column> = (0..data.values.ncols())
            .map(|n| data.column(n).clone())
            .collect();
        let shaping: Vec<usize> = (0..columns.len()).filter(|&n| columns[n].shapes).collect();
        let [numbers, others] = contexts(data, sample, &columns, &shaping, options)?;
        limits::check(
            data,
            options,
            [&numbers, &others].map(|own| own.as_ref().map_or(0, |own| own.columns.len())),
        )?;
        let notes = numbers
            .as_ref()
            .map(|context| diagnosis::of_recording(sample, context))
            .unwrap_or_default();
        if options.method == Method::Default
            && !options.sequence
            && numbers
                .as_ref()
                .is_some_and(|own| own.scaling.is_fine_for(sample.weights.sum()))
        {
            data.row_weight = sample.discount_repeats();
        }
        let (numbers, others) = (numbers.map(Arc::new), others.map(Arc::new));
        Ok((
            Self {
                data,
                sample,
                columns,
                numbers,
                others,
                options: options.clone(),
                seed,
                monitor,
            },
            notes,
        ))
    }

    pub(crate) fn sample(&self) -> &'a Sample {
        self.sample
    }

    /// The same job on some of its numbers.
    pub(super) fn on(&self, columns: Vec<usize>) -> Result<Self, Error> {
        let numbers = (!columns.is_empty())
            .then(|| context_of(self.data, self.sample, columns, &self.options));
        Ok(Self {
            numbers: numbers.transpose()?.map(Arc::new),
            ..self.clone()
        })
    }

    /// Calls `work` with the plan.
    fn planned<T>(
        &self,
        notes: &mut Vec<Note>,
        work: impl FnOnce(&Plan) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let contexts: Vec<Arc<Context>> =
            self.numbers.iter().chain(&self.others).cloned().collect();
        let options = limits::within_reach(
            &self.options,
            self.sample,
            self.numbers.as_ref().map(|own| &own.scaling),
            notes,
        )?;
        work(&Plan {
            options,
            contexts: &contexts,
            context: &contexts[0],
            seed: self.seed,
            monitor: self.monitor,
        })
    }

    /// Calls `work` with the problem of the sample.
    pub(super) fn with_problem<T>(&self, work: impl FnOnce(&Problem) -> T) -> Result<T, Error> {
        self.planned(&mut Vec::new(), |plan| {
            let subtables = subtables(self.sample.data(), plan);
            Ok(work(&searchable(plan, table(&subtables, plan)?)))
        })
    }

    /// How many clusters one restart finds in the sample.
    pub(super) fn count(&self) -> Result<usize, Error> {
        self.with_problem(|problem| {
            let found = restarts::restart(problem, &restarts::allowed(problem), None, 0, &[]);
            let clusters =
                leader(&found).map(|best| problem.clusters(&best.mixture, &best.weights));
            clusters
                .into_iter()
                .flatten()
                .max()
                .map_or(1, |last| last + 1)
        })
    }

    /// Calls `work` with the problem of all these rows, and adds the notes on the limits that its fit
    /// ran into.
    fn noted(
        &self,
        data: Data,
        work: impl FnOnce(&Plan, &Problem) -> Result<Option<Found>, Error>,
    ) -> Result<Option<Found>, Error> {
        let mut notes = Vec::new();
        let mut found = self.planned(&mut notes, |plan| {
            let subtables = subtables(data, plan);
            let mut found = work(
                plan,
                &Problem::new(
                    plan,
                    table(&subtables, plan)?.informative(),
                    Array2::zeros((0, 0)),
                ),
            )?;
            if let Some(Found { fit, .. }) = &mut found {
                fit.notes
                    .splice(..0, diagnosis::of_limits(plan, &fit.model, fit.converged));
            }
            Ok(found)
        })?;
        found
            .iter_mut()
            .for_each(|own| _ = own.fit.notes.splice(..0, notes.clone()));
        Ok(found)
    }

    /// The decomposition of a recording, if one cluster is asked for and the table is one.
    pub(super) fn unmixed(&self) -> Result<Option<Found>, Error> {
        if self.options.clusters.unwrap_or(self.options.max_clusters) > 1 {
            return Ok(None);
        }
        self.noted(self.data, |_, all| {
            let fit = recording::decomposition(all)
                .map(|own| self.alone(all, &own, &own.weights, all.rows().weight));
            Ok(fit.transpose()?.map(|fit| Found {
                fit,
                reruns: Vec::new(),
            }))
        })
    }

    /// Searches the sample, from `given` groups if there are any, and finishes on all the rows.
    pub(super) fn run(&self, given: Option<&Start>) -> Result<Found, Error> {
        // A whole sample has joined the repeats, so they give the very bytes that weights do.
        let joined = self.sample.in_proportion().filter(|_| self.sample.whole);
        let found = self.noted(joined.unwrap_or(self.data), |plan, all| {
            // The paper's method works on the rows as they are. The default one may search on fewer.
            let (is_default, subtables) = (
                plan.options.method == Method::Default,
                subtables(self.sample.data(), plan),
            );
            let problem = searchable(
                plan,
                if is_default || self.sample.whole {
                    table(&subtables, plan)?
                } else {
                    all.table.clone()
                },
            );
            let goes_on = is_default && (joined.is_some() || !self.sample.whole);
            let mut found = self.conclude(
                &problem,
                restarts::search(&problem, given)?,
                goes_on.then_some(all),
            )?;
            found.fit.notes.extend(
                (is_default && !self.sample.whole).then_some(Note::Sampled(self.sample.drawn)),
            );
            Ok(Some(found))
        });
        found?.ok_or(Error::Breakdown)
    }
}

fn subtables<'a>(data: Data<'a>, plan: &Plan) -> Vec<Subtable<'a>> {
    plan.contexts
        .iter()
        .map(|own| Subtable::new(data, &own.columns))
        .collect()
}

fn table<'a>(subtables: &'a [Subtable], plan: &Plan<'a>) -> Result<Table<'a>, Error> {
    Table::new(subtables, plan.contexts.iter().map(|own| &**own))
}

/// The problem of some rows, with a first guess at their missing numbers.
fn searchable<'a>(plan: &'a Plan<'a>, table: Table<'a>) -> Problem<'a> {
    let (rows, mut filled) = (table.rows(), Array2::zeros((table.len(), 0)));
    if plan.context.is_numeric() {
        let is_worth = rows.has_missing
            && rows.columns() <= limits::USUAL_WIDTH
            && plan.options.method == Method::Default;
        let numbers = Problem::new(
            plan,
            Table {
                parts: vec![rows.clone()],
            },
            Array2::zeros((0, 0)),
        );
        let guessed = is_worth
            .then(|| elliptical::first_filling(&numbers))
            .flatten();
        filled = guessed.unwrap_or_else(|| {
            rows.standardised()
                .mapv(|cell| if cell.is_nan() { 0.0 } else { cell })
        });
    }
    Problem::new(plan, table, filled)
}
