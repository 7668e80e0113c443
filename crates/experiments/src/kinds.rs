//! Every kind of run that a configuration can name.

use crate::experiment::Kind;

pub(crate) static KINDS: &[Kind] = &[
    // VB-ICA
    Kind::of::<crate::vbica::Fit>(),
    Kind::of::<crate::vbica::Apply>(),
    Kind::of::<crate::vbica::Trial>(),
    Kind::of::<crate::vbica::Synthetic>(),
    Kind::of::<crate::vbica::Glaucoma>(),
    // LDCC
    Kind::of::<crate::ldcc::Fit>(),
    Kind::of::<crate::ldcc::Embed>(),
    Kind::of::<crate::ldcc::Distance>(),
    Kind::of::<crate::ldcc::Select>(),
    Kind::of::<crate::ldcc::SyntheticStudy>(),
    Kind::of::<crate::ldcc::SimilarityStudy>(),
    Kind::of::<crate::ldcc::SelectionStudy>(),
];
