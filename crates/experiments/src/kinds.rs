//! Every kind of run that a configuration can name.

use crate::experiment::Kind;

pub(crate) static KINDS: &[Kind] = &[
    // VB-ICA

    // LDCC
];
