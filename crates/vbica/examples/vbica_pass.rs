//! Times one iteration of a fit with 4 clusters of 16 sources, and prints JSON.
//!
//!     cargo run --example vbica_pass -- ROWS.npy
//!
//! The file holds rows × columns as float64. `seconds` is the difference between two fits that
//! differ only in their number of iterations on all the rows. `cold_seconds` is a pass in which
//! every row settles from nothing in every cluster, as on a remote worker.

use std::error::Error;
use std::time::Instant;

use ndarray::Array2;
use vbica::{Data, Event, Options};

const TIMED_ITERATIONS: usize = 20;

fn main() -> Result<(), Box<dyn Error>> {
    let rows: Array2<f64> =
        ndarray_npy::read_npy(std::env::args().nth(1).ok_or("give an .npy file")?)?;
    let data = Data::new(rows.view());
    let mut options = Options::default();
    (
        options.clusters,
        options.sources,
        options.restarts,
        options.search_rows,
    ) = (Some(4), Some(16), 1, 2000);
    options.parts.polish = false;
    let first = vbica::fit(data, &options, 0, &math::Silent)?;
    let on_sample = first
        .trace
        .iter()
        .position(|step| step.event == Some(Event::AllRows))
        .ok_or("give over 2000 rows")?;

    options.tolerance = 0.0;
    let mut timed = |iterations: usize| {
        options.max_iterations = on_sample + 3 + iterations;
        let start = Instant::now();
        vbica::fit(data, &options, 0, &math::Silent)
            .map(|fit| (start.elapsed().as_secs_f64(), fit.iterations as f64))
    };
    let (short, long) = (timed(0)?, timed(TIMED_ITERATIONS)?);
    let seconds = (long.0 - short.0) / (long.1 - short.1);

    let start = Instant::now();
    first.model.statistics(data)?;
    println!(
        r#"{{"seconds": {seconds}, "cold_seconds": {}}}"#,
        start.elapsed().as_secs_f64()
    );
    Ok(())
}
