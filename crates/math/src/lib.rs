//! Special functions, distributions, linear algebra and SIMD kernels shared by the models.
