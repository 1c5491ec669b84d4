//! Shared by the benchmark images.

#![no_std]
