//! Times the search for each query's 10 nearest tasks by `kl`, and prints JSON.
//!
//!     cargo run --example ldcc_nearest -- QUERIES.npy POOL.npy
//!
//! Each file holds λ, tasks × task themes, as float64. `RAYON_NUM_THREADS` sets the threads.

use std::error::Error;
use std::time::Instant;

use ldcc::{Silent, nearest_by_kl};
use ndarray::Array2;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<String> = std::env::args().skip(1).collect();
    let [queries, pool] = &paths[..] else {
        return Err("usage: ldcc_nearest QUERIES.npy POOL.npy".into());
    };
    let queries: Array2<f64> = ndarray_npy::read_npy(queries)?;
    let pool: Array2<f64> = ndarray_npy::read_npy(pool)?;
    let clock = Instant::now();
    let found = nearest_by_kl(queries.view(), pool.view(), 10, &Silent)?;
    let seconds = clock.elapsed().as_secs_f64();
    let mean_distance = found.distances.sum() / found.distances.len() as f64;
    println!(r#"{{"seconds": {seconds}, "mean_distance": {mean_distance}}}"#);
    Ok(())
}
