//! Every kind of run that a configuration can name.

use crate::runner::experiment::Kind;

pub(crate) static KINDS: &[Kind] = &[
    // VB-ICA
    Kind::of::<crate::commands::vbica::Fit>(),
    Kind::of::<crate::commands::vbica::Apply>(),
    Kind::of::<crate::studies::vbica::Trial>(),
    Kind::of::<crate::studies::vbica::Synthetic>(),
    Kind::of::<crate::studies::vbica::Glaucoma>(),
    // LDCC
    Kind::of::<crate::commands::ldcc::Fit>(),
    Kind::of::<crate::commands::ldcc::Draw>(),
    Kind::of::<crate::commands::ldcc::Embed>(),
    Kind::of::<crate::commands::ldcc::Distance>(),
    Kind::of::<crate::commands::ldcc::Select>(),
    Kind::of::<crate::studies::ldcc::SyntheticStudy>(),
    Kind::of::<crate::studies::ldcc::SimilarityStudy>(),
    Kind::of::<crate::studies::ldcc::SelectionStudy>(),
];
