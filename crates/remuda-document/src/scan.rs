//! Looks at text eight bytes at a time. The runs here are too short for `memchr` to pay for its call.

#[inline(always)]
pub(crate) fn word_at(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

#[inline(always)]
pub(crate) const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The lowest set bit is in the first byte that is less than `bound`, which must be at most 128.
#[inline(always)]
pub(crate) fn bytes_below(word: u64, bound: u8) -> u64 {
    word.wrapping_sub(repeated(bound)) & !word & repeated(0x80)
}

#[inline(always)]
pub(crate) fn leading_spaces(bytes: &[u8], start: usize) -> usize {
    let mut at = start;
    while let Some(word) = word_at(bytes, at) {
        let others = word ^ repeated(b' ');
        if others != 0 {
            return at - start + (others.trailing_zeros() / 8) as usize;
        }
        at += 8;
    }
    at - start + bytes[at..].iter().take_while(|&&byte| byte == b' ').count()
}
