//! SIMD kernels over slices and bit masks.

#![no_std]
