//! What the fuzz targets check, beyond that nothing panics, hangs or runs out of memory.

pub mod events;
pub mod tables;

/// `input` in pieces of uneven sizes, which follow from the input so that a finding replays.
pub fn pieces(mut input: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let size = 1 + (usize::from(*input.first()?) + input.len()) % 23;
        input.split_off(..size.min(input.len()))
    })
}
