use math::linalg;
use ndarray::Array2;
use ndarray_rand::{RandomExt, rand_distr::StandardNormal};

pub(crate) fn positive_definite(size: usize, seed: u64) -> Array2<f64> {
    let root =
        Array2::<f64>::random_using((size + 3, size), StandardNormal, &mut math::random(seed, 0));
    root.t().dot(&root)
}

fn assert_close(found: Array2<f64>, expected: &Array2<f64>) {
    assert!(
        (&found - expected).iter().all(|gap| gap.abs() < 1e-9),
        "{found} is not {expected}"
    );
}

#[test]
fn factorisations_multiply_back() {
    for size in [1, 5, 40] {
        let (matrix, identity) = (positive_definite(size, 1), Array2::eye(size));
        let lower = linalg::cholesky(matrix.view()).unwrap();
        assert_close(lower.dot(&lower.t()), &matrix);
        assert_close(linalg::invert_lower(lower.view()).dot(&lower), &identity);
        assert_close(
            linalg::inverse(matrix.view()).unwrap().dot(&matrix),
            &identity,
        );
        let eigen = linalg::eigen(matrix.view()).unwrap();
        assert_close(
            (&eigen.vectors * &eigen.values).dot(&eigen.vectors.t()),
            &matrix,
        );
        assert!(eigen.values.iter().is_sorted_by(|a, b| a >= b));
    }
    assert!(linalg::inverse(Array2::ones((2, 2)).view()).is_none());
}

#[test]
fn products_match_ndarray_on_any_layout() {
    let matrix = positive_definite(30, 2);
    let a = matrix.slice(ndarray::s![..;2, 3..10]);
    assert_close(linalg::product(a.t(), a), &a.t().dot(&a));
    let mut gram = Array2::zeros((7, 7));
    linalg::add_gram_lower(gram.view_mut(), a, a);
    linalg::mirror_lower(gram.view_mut());
    assert_close(gram, &a.t().dot(&a));
}
