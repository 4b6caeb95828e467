//! A pass over a Vorbis setup header, for what the decoding library does not check or tell: the size of its codebooks,
//! and the block size of each mode. The sections are those of 4.2.4 in the Vorbis I specification.

use crate::base::{Error, Result, ensure};
use symphonia::core::io::{BitReaderRtl, ReadBitsRtl};

/// The values of all codebooks together, which the decoder expands to floats. The reference encoder's come to 120,000.
const MAX_CODEBOOK_VALUES: u64 = 1 << 21;
const MAX_DIMENSIONS: u32 = 64;

#[derive(Clone, Copy)]
pub struct VorbisMode {
    pub is_long: bool,
    /// The block that its floor was made for. The oldest kind of floor does not tell.
    pub floor_block: Option<u32>,
}

struct HeaderBits<'a>(BitReaderRtl<'a>);

impl HeaderBits<'_> {
    fn take(&mut self, count: u32) -> Result<u32> {
        self.0.read_bits_leq32(count).map_err(|_| damaged())
    }

    fn flag(&mut self) -> Result<bool> {
        Ok(self.take(1)? != 0)
    }

    fn skip(&mut self, count: u32) -> Result<()> {
        self.0.ignore_bits(count).map_err(|_| damaged())
    }

    /// A count that is stored less one, and then so many things.
    fn list<T>(&mut self, count_bits: u32, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..=self.take(count_bits)?).map(|_| read(self)).collect()
    }

    /// One of `items`, by its number.
    fn one_of<T: Copy>(&mut self, items: &[T]) -> Result<T> {
        items.get(self.take(8)? as usize).copied().ok_or_else(damaged)
    }
}

pub fn damaged() -> Error {
    Error::new("its Vorbis header is damaged")
}

/// The bits that it takes to write `number`.
pub fn width(number: u32) -> u32 {
    u32::BITS - number.leading_zeros()
}

pub fn modes(setup: &[u8], channels: usize) -> Result<Vec<VorbisMode>> {
    let mut bits = HeaderBits(BitReaderRtl::new(setup.strip_prefix(b"\x05vorbis").ok_or_else(damaged)?));
    let mut values = 0;
    bits.list(8, |bits| codebook(bits, &mut values))?;
    bits.list(6, |time_transform| time_transform.skip(16))?;
    let floors = bits.list(6, floor)?;
    bits.list(6, residue)?;
    let mappings = bits.list(6, |bits| mapping(bits, channels as u32, &floors))?;
    bits.list(6, |bits| {
        let is_long = bits.flag()?;
        bits.skip(32)?;
        Ok(VorbisMode { is_long, floor_block: bits.one_of(&mappings)? })
    })
}

fn codebook(bits: &mut HeaderBits, total_values: &mut u64) -> Result<()> {
    let (sync, dimensions, entries) = (bits.take(24)?, bits.take(16)?, bits.take(24)?);
    if sync != 0x56_4342 || !(1..=MAX_DIMENSIONS).contains(&dimensions) {
        return Err(damaged());
    }
    *total_values += u64::from(dimensions * entries);
    ensure!(
        *total_values <= MAX_CODEBOOK_VALUES,
        "its Vorbis codebooks pass the limit of {MAX_CODEBOOK_VALUES} values"
    );
    let is_ordered = bits.flag()?;
    if is_ordered {
        let mut left = entries;
        for _length in bits.take(5)?..32 {
            left = left.checked_sub(bits.take(width(left))?).ok_or_else(damaged)?;
        }
        if left > 0 {
            return Err(damaged());
        }
    } else {
        let is_sparse = bits.flag()?;
        for _ in 0..entries {
            if !is_sparse || bits.flag()? {
                bits.skip(5)?;
            }
        }
    }
    let fits = |side: &u32| side.checked_pow(dimensions).is_some_and(|lattice| lattice <= entries);
    let stored_values = match bits.take(4)? {
        0 => return Ok(()),
        1 => (1..).take_while(fits).count() as u32,
        _ => entries * dimensions,
    };
    bits.skip(64)?;
    let value_bits = bits.take(4)? + 1;
    bits.skip(1 + stored_values * value_bits)
}

/// A floor of type 1 spans half a block.
fn floor(bits: &mut HeaderBits) -> Result<Option<u32>> {
    if bits.take(16)? == 0 {
        bits.skip(54)?;
        bits.list(4, |book| book.skip(8))?;
        return Ok(None);
    }
    let classes = (0..bits.take(5)?).map(|_| bits.take(4)).collect::<Result<Vec<_>>>()?;
    let mut dimensions = Vec::new();
    for _ in 0..classes.iter().max().map_or(0, |last| last + 1) {
        dimensions.push(bits.take(3)? + 1);
        let subclass_bits = bits.take(2)?;
        bits.skip(8 * (u32::from(subclass_bits > 0) + (1 << subclass_bits)))?;
    }
    bits.skip(2)?;
    let range_bits = bits.take(4)?;
    bits.skip(classes.iter().map(|&class| dimensions[class as usize] * range_bits).sum())?;
    Ok(Some(2 << range_bits))
}

fn residue(bits: &mut HeaderBits) -> Result<()> {
    bits.skip(16 + 3 * 24)?;
    let classes = bits.take(6)? + 1;
    bits.skip(8)?;
    let mut books = 0;
    for _ in 0..classes {
        books += bits.take(3)?.count_ones();
        if bits.flag()? {
            books += bits.take(5)?.count_ones();
        }
    }
    bits.skip(8 * books)
}

/// The block of its first submap's floor. A later submap is for an LFE channel, whose floor is narrow.
fn mapping(bits: &mut HeaderBits, channels: u32, floors: &[Option<u32>]) -> Result<Option<u32>> {
    bits.skip(16)?;
    let submaps = if bits.flag()? { bits.take(4)? + 1 } else { 1 };
    if bits.flag()? {
        bits.list(8, |coupled_pair| coupled_pair.skip(2 * width(channels - 1)))?;
    }
    bits.skip(2 + if submaps > 1 { 4 * channels } else { 0 } + 8)?;
    let block = bits.one_of(floors)?;
    bits.skip(8 + 24 * (submaps - 1))?;
    Ok(block)
}
