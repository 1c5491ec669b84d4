//! The account of values that have a destructor.

use core::cell::Cell;

/// Counts the values with a destructor that exist, sums their bytes, and counts their clones.
#[derive(Default)]
pub struct Ledger {
    balance: Cell<(u32, u32)>,
    pub(crate) clones: Cell<usize>,
}

impl Ledger {
    pub(crate) fn balance(&self) -> (u32, u32) {
        self.balance.get()
    }

    pub(crate) fn book(&self, count: i32, byte: u8) {
        let (values, sum) = self.balance.get();
        let values = values
            .checked_add_signed(count)
            .expect("no value is dropped twice");
        self.balance
            .set((values, sum.wrapping_add_signed(count * i32::from(byte))));
    }
}
