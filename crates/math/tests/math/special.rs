use approx::assert_relative_eq;
use math::{digamma, ln_gamma, log_sum_exp, softmax, trigamma};

/// x, ln Γ(x), ψ(x) and ψ′(x), from mpmath at 40 digits.
const REFERENCE: &[[f64; 4]] = &[
    [
        1e-8,
        18.42068073818021,
        -100000000.57721564,
        1.0000000000000002e+16,
    ],
    [
        1e-6,
        13.815509980749432,
        -1000000.5772140201,
        1000000000001.645,
    ],
    [
        0.0001,
        9.210282658633963,
        -10000.577051183514,
        100000001.64469367,
    ],
    [
        0.001,
        6.907178885383853,
        -1000.5755719318103,
        1000001.6425331958,
    ],
    [
        0.01,
        4.599479878042022,
        -100.56088545786868,
        10001.621213528313,
    ],
    [
        0.3,
        1.0957979948180756,
        -3.502524222200133,
        12.245364546107732,
    ],
    [
        0.9,
        0.06637623973474295,
        -0.7549269499470513,
        1.9225399594772035,
    ],
    [
        1.5,
        -0.12078223763524522,
        0.03648997397857652,
        0.9348022005446793,
    ],
    [
        2.5,
        0.2846828704729192,
        0.7031566406452432,
        0.49035775610023485,
    ],
    [
        7.0,
        6.579251212010101,
        1.8727843350984672,
        0.15354517795933756,
    ],
    [
        15.9,
        27.625493215168692,
        2.734543070175774,
        0.06491228159906011,
    ],
    [
        16.1,
        28.173694494813546,
        2.747442005514623,
        0.06408064504241856,
    ],
    [
        100.0,
        359.1342053695754,
        4.600161852738087,
        0.010050166663333571,
    ],
    [
        10000.0,
        82099.71749644238,
        9.210290371142849,
        0.00010000500016666666,
    ],
    [
        1000000.0,
        12815504.569147611,
        13.815510057964191,
        1.0000005000001667e-6,
    ],
    [
        100000000.0,
        1742068066.1038346,
        18.420680738952367,
        1.000000005e-8,
    ],
];

#[test]
fn gamma_functions_match_reference_values_from_1e_minus_8_to_1e8() {
    for &[x, ln, first, second] in REFERENCE {
        assert_relative_eq!(ln_gamma(x), ln, max_relative = 1e-12);
        assert_relative_eq!(digamma(x), first, max_relative = 1e-11);
        assert_relative_eq!(trigamma(x), second, max_relative = 1e-14);
        let mut lanes = [x];
        math::simd::digamma_in_place(&mut lanes);
        assert_relative_eq!(lanes[0], first, max_relative = 1e-12);
    }
}

#[test]
fn sums_of_exponentials_neither_overflow_nor_underflow() {
    for offset in [-1e4, 0.0, 1e4] {
        let mut values = [offset, offset + 3f64.ln(), f64::NEG_INFINITY];
        assert_relative_eq!(log_sum_exp(&values), offset + 4f64.ln(), epsilon = 1e-11);
        assert_relative_eq!(softmax(&mut values), offset + 4f64.ln(), epsilon = 1e-11);
        assert_relative_eq!(values[..], [0.25, 0.75, 0.0], epsilon = 1e-11);
    }
    assert_eq!(log_sum_exp(&[]), f64::NEG_INFINITY);
}
