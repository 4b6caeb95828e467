//! The numbers and names in binary headers.

use crate::base::{Result, bail};

/// Takes the fields of a binary header in turn.
pub struct Fields<'a> {
    rest: &'a [u8],
    big_endian: bool,
}

macro_rules! numbers {
    ($($type:ident)+) => {$(
        pub fn $type(&mut self) -> Result<$type> {
            let mut bytes = [0; size_of::<$type>()];
            bytes.copy_from_slice(self.bytes(size_of::<$type>())?);
            Ok(if self.big_endian { $type::from_be_bytes(bytes) } else { $type::from_le_bytes(bytes) })
        }
    )+};
}

impl<'a> Fields<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self::ordered(bytes, false)
    }

    pub fn ordered(bytes: &'a [u8], big_endian: bool) -> Self {
        Self { rest: bytes, big_endian }
    }

    numbers!(u8 u16 u32 u64);

    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        match self.rest.split_off(..count) {
            Some(bytes) => Ok(bytes),
            None => bail!("a header is cut short"),
        }
    }

    pub fn skip(&mut self, count: usize) -> Result<&mut Self> {
        self.bytes(count)?;
        Ok(self)
    }
}

/// The text before the first zero byte.
pub fn c_string(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}
