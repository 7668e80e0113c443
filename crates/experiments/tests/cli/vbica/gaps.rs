//! Filled cells, and the doubt that goes with them.

use ndarray::{Axis, stack};

use super::base::{BASE, base, columns, csv, draw, fit, refused, with_column};

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

#[test]
fn nine_in_ten_true_values_lie_in_their_intervals() {
    let recipe = BASE.replace("rows = 1", "rows = 7").replace("0.01", "0.1");
    let truth = draw(&recipe, 0).data;
    let table = draw(&format!("missing = 0.2\n{recipe}"), 0).data;
    let named = with_column(&csv(&table), "name", |row| format!("r{row}"));
    let fitted = fit(named, &["--restarts", "1", "--draws", "19"]);
    let read = |name: &str| columns(&fitted.sandbox.csv(&format!("fit/{name}.csv")), NAMES);
    let (mean, deviation) = (read("imputed"), read("imputed_sd"));
    let draws: Vec<_> = (0..19)
        .map(|n| read(&format!("draws/imputed_{n}")))
        .collect();
    let draws = stack(
        Axis(2),
        &Vec::from_iter(draws.iter().map(|table| table.view())),
    )
    .unwrap();

    let (mut gaps, mut by_deviation, mut by_draws) = (0.0, 0.0, 0.0);
    for ((t, n), &cell) in table.indexed_iter() {
        let (own, truth) = (draws.slice(ndarray::s![t, n, ..]), truth[[t, n]]);
        if !cell.is_nan() {
            assert!(deviation[[t, n]] == 0.0 && own.iter().all(|&draw| draw == cell));
            continue;
        }
        gaps += 1.0;
        by_deviation += f64::from((truth - mean[[t, n]]).abs() < 1.645 * deviation[[t, n]]);
        // A twentieth draw lies between the least and the greatest of 19 nine times in ten.
        by_draws += f64::from(own.iter().any(|&x| x < truth) && own.iter().any(|&x| x > truth));
    }
    for covered in [by_deviation / gaps, by_draws / gaps] {
        assert!((0.87..=0.93).contains(&covered), "{covered}");
    }
}

#[test]
fn a_filled_table_is_read_back_by_its_own_model() {
    let mut data = base();
    data[[0, 0]] = f64::NAN;
    let fitted = fit(csv(&data).replacen("a,b", "-x,=x", 1), &["--restarts", "1"]);
    fitted.says(&["1 in `-x`"]);
    let again = fitted.apply(fitted.sandbox.read("fit/imputed.csv"), &[]);
    let [first, second] = [&fitted.rows, &again].map(|rows| rows.numbers("log_density"));
    assert!((1..300).all(|row| (first[row] - second[row]).abs() < 1e-9));
    refused(csv(&data), &["--draws", "0"], &["draws"]);
}
