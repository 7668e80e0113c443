//! Seeded generators and file loaders.
