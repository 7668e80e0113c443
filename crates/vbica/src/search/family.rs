//! What the search needs of a family of blocks for the numbers.

use super::candidate::{Candidate, Problem, Start};
use super::elliptical::Ellipses;
use super::independent::Analysers;
use super::square::Squares;
use crate::{Event, Method, NoiseModel, Shape, Tails};

/// In the order in which they are searched. Each may start from the groups that the first found.
pub(super) const FAMILIES: [&dyn Family; 3] = [&Ellipses, &Squares, &Analysers];

/// What a search may take from those before it.
#[derive(Clone, Copy)]
pub(super) struct Lead<'a> {
    pub(super) restart: usize,
    /// The count that the first restart found, or 0 in that restart.
    pub(super) known: usize,
    /// That restart's fits.
    pub(super) earlier: &'a [Candidate],
    /// Whether the fits are wanted only for their groups.
    pub(super) for_groups: bool,
    /// The best fit so far on the same rows, which must be beaten.
    pub(super) rival: Option<&'a Candidate>,
    /// Groups of the same rows, by rising count, and the places of the likeliest among them.
    pub(super) starts: &'a [Start],
    pub(super) likeliest: &'a [usize],
}

pub(super) trait Family: Sync {
    fn shape(&self) -> Shape;

    /// Whether it is tried when the user names no shape.
    fn suits(&self, problem: &Problem) -> bool;

    /// Whether it must start from groups that another family found, where `known` components are likely.
    fn needs_groups(&self, problem: &Problem, known: usize) -> bool;

    /// One restart: its best fit at each count that it tried.
    fn search(&self, problem: &Problem, lead: Lead) -> Vec<Candidate>;

    /// Moves a resample's fit to all the rows of the search. It may give up short of a score of `target`.
    fn adopt(&self, problem: &Problem, candidate: &Candidate, target: f64) -> Option<Candidate>;

    /// Better fits near those of all the restarts, and fits at the counts beside the best.
    fn improve(&self, _: &Problem, _pool: &[&Candidate]) -> Vec<Candidate> {
        Vec::new()
    }

    /// Takes the winner to the final tolerance. `event` says whether the rows are new to it.
    fn finish(&self, problem: &Problem, candidate: &Candidate, event: Event) -> Option<Candidate>;

    /// Whether one of its fits may be the answer.
    fn is_allowed(&self, problem: &Problem) -> bool {
        match problem.plan.options.shape {
            _ if !problem.plan.context.is_numeric() => self.shape() == Shape::Elliptical,
            Shape::Auto => self.suits(problem),
            shape => shape == self.shape(),
        }
    }
}

/// Whether the options set something that only independent components have.
pub(super) fn asks_for_noise(problem: &Problem) -> bool {
    let options = &problem.plan.options;
    options.method == Method::Paper
        || options.noise != NoiseModel::Auto
        || options.tails == Tails::Heavy
}

pub(super) fn family_of(candidate: &Candidate) -> &'static dyn Family {
    (FAMILIES
        .into_iter()
        .find(|family| family.shape() == candidate.shape()))
    .expect("a shape has a family")
}
