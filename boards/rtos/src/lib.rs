//! What the RTIC and the Embassy example share: the application, and the machine's devices.

#![no_std]
#![deny(unsafe_code)]

#[allow(unsafe_code)]
pub mod device;
pub mod lamp;
