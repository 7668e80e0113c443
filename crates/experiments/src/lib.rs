//! Configurations, runs and sweeps for the varmix models.
