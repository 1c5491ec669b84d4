//! An input that stands for several messages: each has a byte for its kind, a length, and its bytes.

/// Those that are whole.
pub fn split(mut bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let record;
        (record, bytes) = postcard::take_from_bytes(bytes).ok()?;
        Some(record)
    })
}

pub fn push(input: &mut Vec<u8>, kind: u8, bytes: &[u8]) {
    input.extend(postcard::to_extend(&(kind, bytes), Vec::new()).unwrap());
}
